#cloud-config
# A fuzzing host of a campaign named "fuzz". The script `fill` replaces the words between @ signs.
package_update: true
packages: [curl, afl++]

write_files:
  - path: /etc/shiftwork/fuzz.ini
    content: |
      [worker]
      connect = @ADDRESS@
      seeds = /opt/shiftwork/fuzz/seeds
  - path: /etc/shiftwork/fuzz.env
    content: |
      TARGET=/opt/shiftwork/fuzz/target @TARGET_ARGUMENTS@
      AFL_SKIP_CPUFREQ=1
  - path: /etc/shiftwork/fuzz.key
    permissions: "0600"
    encoding: b64
    content: "@KEY_BASE64@"
  # A crash that is piped to a handler takes long enough to pass for a hang.
  - path: /etc/sysctl.d/90-shiftwork.conf
    content: |
      kernel.core_pattern = core

runcmd:
  - set -e
  - [sysctl, -p, /etc/sysctl.d/90-shiftwork.conf]
  - [curl, -fsSL, --retry, "10", -o, /var/tmp/shiftwork.deb, "@DEB_URL@"]
  - [apt-get, install, -y, --no-install-recommends, /var/tmp/shiftwork.deb]
  - [curl, -fsSL, --retry, "10", -o, /var/tmp/target.tar, "@TARGET_URL@"]
  - [mkdir, -p, /opt/shiftwork/fuzz]
  - [tar, -xf, /var/tmp/target.tar, --no-same-owner, -C, /opt/shiftwork/fuzz]
  - [chmod, -R, a+rX, /opt/shiftwork/fuzz]
  - [systemctl, enable, --now, shiftwork-worker@fuzz]
