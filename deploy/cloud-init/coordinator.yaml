#cloud-config
# The coordinator of a campaign named "fuzz". The script `fill` replaces the words between @ signs.
package_update: true
packages: [curl]

write_files:
  - path: /etc/shiftwork/fuzz.ini
    content: |
      [coordinator]
      listen = tcp://0.0.0.0:7600
      http = 127.0.0.1:8080

runcmd:
  - set -e
  - [curl, -fsSL, --retry, "10", -o, /var/tmp/shiftwork.deb, "@DEB_URL@"]
  - [apt-get, install, -y, --no-install-recommends, /var/tmp/shiftwork.deb]
  - [systemctl, enable, --now, shiftwork-coordinator@fuzz]
