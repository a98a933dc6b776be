"""The Helm chart, against a real API server, and with its containers run as local processes."""

import json
import re
import secrets
import shutil

import pytest
import yaml

from support.afl import fuzzer_stats
from support.formats.strict import STRICT_FORMATS
from support.ports import free_port, is_listening
from support.project import BUILD, CACHE, ROOT
from support.waiting import wait_for

TOOLS = CACHE / "kubernetes/bin"
CHART = ROOT / "deploy/helm/shiftwork"
VARIANTS = {
    "default": [],
    "gke": ["-f", CHART / "values-gke-c3.yaml"],
    "open": [
        "--set",
        "http.tokenSecret=page,coordinator.serviceType=LoadBalancer,coordinator.options.budget=1000000",
        "--set",
        "workers.roles.own.afl-args=-p rare,target.sanitizerBuilds[0]=/target/asan",
        "--set",
        "target.cmplogBuild=/target/cmplog",
        "--set",
        "networkPolicy.extraNodes[0].ipBlock.cidr=10.0.0.0/8",
        "--set",
        "networkPolicy.httpClients[0].podSelector.matchLabels.app=prometheus",
    ],
}

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(not (TOOLS / "helm").exists(), reason="tests/tools/install-deploy-tools unpacks Helm"),
]


def render(processes, *options):
    return processes.run(TOOLS / "helm", "template", "png", CHART, *options).stdout


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_chart_passes_lint(processes, variant):
    processes.run(TOOLS / "helm", "lint", "--strict", CHART, *VARIANTS[variant])


def test_a_misspelt_value_is_refused(processes):
    assert (
        "replica"
        in processes.run(TOOLS / "helm", "template", CHART, "--set", "workers.replica=9", expect=1).stderr
    )


@pytest.fixture
def kubectl(processes, tmp_path):
    """Talks to an API server of its own, on loopback, that has no nodes."""
    etcd, peer, port, token = f"http://127.0.0.1:{free_port()}", free_port(), free_port(), secrets.token_hex()
    processes.start(
        TOOLS / "etcd",
        f"--data-dir={tmp_path}/etcd",
        f"--listen-client-urls={etcd}",
        f"--advertise-client-urls={etcd}",
        f"--listen-peer-urls=http://127.0.0.1:{peer}",
    )
    (tmp_path / "tokens").write_text(f"{token},admin,1,system:masters\n")
    key = tmp_path / "accounts.key"
    processes.run("openssl", "genrsa", "-out", key, 2048)
    server = processes.start(
        TOOLS / "kube-apiserver",
        f"--etcd-servers={etcd}",
        "--bind-address=127.0.0.1",
        f"--secure-port={port}",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={tmp_path}",
        f"--token-auth-file={tmp_path}/tokens",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.96.0.0/16",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-account-issuer=https://127.0.0.1",
    )

    def run(*arguments, **options):
        return processes.run(
            TOOLS / "kubectl",
            "--kubeconfig=/dev/null",
            f"--server=https://127.0.0.1:{port}",
            f"--certificate-authority={tmp_path}/apiserver.crt",
            f"--token={token}",
            f"--cache-dir={tmp_path}/cache",
            *arguments,
            **options,
        )

    server.wait_for(
        lambda: is_listening(port) and run("get", "--raw=/readyz", expect=None).returncode == 0, "readiness"
    )
    yield run
    server.kill()


def test_the_api_server_admits_the_chart_to_a_restricted_namespace(processes, kubectl):
    kubectl("create", "namespace", "fuzz")
    kubectl("label", "namespace", "fuzz", "pod-security.kubernetes.io/warn=restricted")
    dry_run = (
        "apply",
        "-n",
        "fuzz",
        "--dry-run=server",
        "--validate=strict",
        "--warnings-as-errors",
        "-f",
        "-",
    )
    for options in VARIANTS.values():
        chart = render(processes, *options)
        assert kubectl(*dry_run, input=chart).stdout.count("server dry run") == 6 + ("ConfigMap" in chart)
    as_root = render(processes).replace("runAsNonRoot: true", "runAsNonRoot: false")
    assert "PodSecurity" in kubectl(*dry_run, input=as_root, expect=1).stderr


class LocalPod:
    """A workload's container as a local process: its mounts are folders, and the network is loopback."""

    def __init__(self, processes, workload, service, root):
        self.processes, self.root = processes, root
        self.service = service["metadata"]["name"]
        self.spec = workload["spec"]["template"]["spec"]
        (self.container,) = self.spec["containers"]
        self.mounts = {mount["name"]: mount["mountPath"] for mount in self.container["volumeMounts"]}
        for path in self.mounts.values():
            (root / path[1:]).mkdir(parents=True)
        self.env = {entry["name"]: self._value(entry) for entry in self.container["env"]}

    def _local(self, word):
        if str(self.root.parent) not in word:  # what stands for the image's files is there already
            word = re.sub(rf"(?<![\w/])({'|'.join(self.mounts.values())})\b", rf"{self.root}\1", word)
        return word.replace("0.0.0.0", "127.0.0.1").replace(f"//{self.service}:", "//127.0.0.1:")

    def _value(self, entry):
        if "value" in entry:
            return self._local(entry["value"])
        group, resource = entry["valueFrom"]["resourceFieldRef"]["resource"].split(".")
        return self.container["resources"][group][resource]

    def mount_secret(self, name, files):
        (volume,) = [
            volume for volume in self.spec["volumes"] if volume.get("secret", {}).get("secretName") == name
        ]
        for item in volume["secret"]["items"]:
            path = self.root / self.mounts[volume["name"]][1:] / item["path"]
            path.write_text(files[item["key"]])
            path.chmod(volume["secret"]["defaultMode"])

    def start(self):
        words = map(self._local, self.container["command"] + self.container["args"])
        folder = self._local(self.container.get("workingDir", "/tmp"))
        self.process = self.processes.start(*words, env={**self.env, "TINI_SUBREAPER": 1}, cwd=folder)
        self.process.wait_for(lambda: self.passes("startupProbe"), "the startup probe")

    def execute(self, *command, **options):
        return self.processes.run(*map(self._local, command), env=self.env, **options)

    def passes(self, probe):
        return self.execute(*self.container[probe]["exec"]["command"], expect=None).returncode == 0


@pytest.mark.parametrize("shared, expected", [
    ("", {"png-worker": [], "png-analyzer": ["--cmplog-build=/own"]}),
    ("/all", {"png-worker": ["--cmplog-build=/all"], "png-analyzer": ["--cmplog-build=/all"]}),
])
def test_analyzers_get_a_roles_cmplog_build_if_there_is_no_other(processes, shared, expected):
    values = f"workers.roles.a.count=1,workers.roles.b.cmplog-build=/own,target.cmplogBuild={shared}"
    objects = yaml.safe_load_all(render(processes, "--set", values))
    pods = {item["metadata"]["name"]: item["spec"]["template"]["spec"]["containers"][0]["args"]
            for item in objects if item["kind"] == "Deployment"}
    assert {name: [word for word in words if "cmplog" in word] for name, words in pods.items()} == expected


def test_relations_flow_between_the_containers(processes, afl, short_tmp):
    form = STRICT_FORMATS["be2"]
    seeds = short_tmp / "seeds"
    seeds.mkdir()
    (seeds / "seed").write_bytes(form.samples(1)[0].data)
    values = {
        "target": {"command": [shutil.copy(form.compile(afl), short_tmp)], "seeds": str(seeds)},
        "coordinator": {"port": free_port()},
        "http": {"port": free_port()},
        "workers": {"resources": {"limits": {"cpu": 1}},
                    "roles": {"own": {"afl-args": "-p rare", "env": {"AFL_TESTCACHE_SIZE": 20}}}},
    }
    (short_tmp / "values.json").write_text(json.dumps(values))
    objects = {
        (item["kind"], item["metadata"]["name"]): item
        for item in yaml.safe_load_all(render(processes, "-f", short_tmp / "values.json"))
    }
    processes.env = {"PATH": f"{BUILD}:{processes.env['PATH']}"}  # the chart must bring the rest
    coordinator, worker, analyzer = pods = [
        LocalPod(
            processes, objects[kind, f"png-{role}"], objects["Service", "png-coordinator"], short_tmp / role
        )
        for kind, role in [
            ("StatefulSet", "coordinator"),
            ("Deployment", "worker"),
            ("Deployment", "analyzer"),
        ]
    ]
    assert not any(pod.passes("livenessProbe") for pod in pods)

    coordinator.start()
    assert is_listening(values["coordinator"]["port"])
    key = coordinator.execute("shiftwork", "keys", "add", "pods").stdout
    (worker.root / "roles/roles.ini").write_text(objects["ConfigMap", "png-worker"]["data"]["roles.ini"])
    for pod in worker, analyzer:
        pod.mount_secret("png-key", {"node.key": key})
        pod.start()

    def mutator_has_relations():
        status = json.loads(coordinator.execute("shiftwork", "status", "--json", expect=None).stdout)
        return status["relations"] > 0 and status["mutator"]["hits"] > 0

    wait_for(mutator_has_relations, "relations to reach the mutator")
    assert all(pod.passes("livenessProbe") for pod in pods)
    fuzzer = worker.root / "work/out/fuzzer-0"
    assert f"-m {768 << 10}k " in wait_for(lambda: fuzzer_stats(fuzzer).get("command_line"), "statistics")
    setup = (fuzzer / "fuzzer_setup").read_text()
    assert "'-p' 'rare'" in setup and "AFL_TESTCACHE_SIZE=20\n" in setup
    assert all(pod.spec["terminationGracePeriodSeconds"] <= 15 for pod in (worker, analyzer))
    assert [pod.process.stop() for pod in (analyzer, worker, coordinator)] == [0, 0, 0]
