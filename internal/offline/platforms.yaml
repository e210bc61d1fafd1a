# The grains of the built-in platforms, each laid over those of common. Addresses are from the ranges for documentation.
common:
  cpuarch: x86_64
  cpu_model: Generic CPU
  cpu_flags: [fpu, sse2, aes]
  num_cpus: 4
  num_gpus: 0
  gpus: []
  mem_total: 7936
  swap_total: 2048
  virtual: kvm
  manufacturer: QEMU
  productname: Standard PC
  serialnumber: '0'
  server_id: 1234567
  machine_id: 0123456789abcdef0123456789abcdef
  uuid: 01234567-89ab-cdef-0123-456789abcdef
  disks: [vda]
  ssds: []
  fqdns: []
  ipv4: [127.0.0.1, 192.0.2.10]
  ipv6: ['::1', '2001:db8::10']
  fqdn_ip4: [192.0.2.10]
  fqdn_ip6: ['2001:db8::10']
  ip_interfaces: {lo: [127.0.0.1, '::1'], eth0: [192.0.2.10, '2001:db8::10']}
  ip4_interfaces: {lo: [127.0.0.1], eth0: [192.0.2.10]}
  ip6_interfaces: {lo: ['::1'], eth0: ['2001:db8::10']}
  hwaddr_interfaces: {lo: '00:00:00:00:00:00', eth0: '52:54:00:12:34:56'}
  ip4_gw: 192.0.2.1
  dns: {nameservers: [192.0.2.53], ip4_nameservers: [192.0.2.53], ip6_nameservers: [], search: [example.com], domain: '', options: [], sortlist: []}
  locale_info: {defaultlanguage: en_US, defaultencoding: UTF-8, detectedencoding: utf-8, timezone: UTC}
  master: salt
  shell: /bin/sh
  username: root
  groupname: root
  uid: 0
  gid: 0
  saltversion: '3006.0'
  saltversioninfo: [3006, 0]
  pythonversion: [3, 10, 11, final, 0]
Debian:
  {os: Debian, os_family: Debian, osfullname: Debian GNU/Linux, osfinger: Debian-12, oscodename: bookworm, osrelease: '12', osmajorrelease: 12,
   osrelease_info: [12], osarch: amd64, kernel: Linux, kernelrelease: 6.1.0-18-amd64, init: systemd, systemd: {version: '252', features: +PAM},
   lsb_distrib_id: Debian, lsb_distrib_release: '12', lsb_distrib_codename: bookworm}
RHEL:
  {os: RedHat, os_family: RedHat, osfullname: Red Hat Enterprise Linux, osfinger: Red Hat Enterprise Linux-9, oscodename: Plow, osrelease: '9.3',
   osmajorrelease: 9, osrelease_info: [9, 3], osarch: x86_64, kernel: Linux, kernelrelease: 5.14.0-362.el9.x86_64, init: systemd,
   systemd: {version: '252', features: +PAM +SELINUX}, selinux: {enabled: true, enforced: Enforcing},
   lsb_distrib_id: Red Hat Enterprise Linux, lsb_distrib_release: '9.3', lsb_distrib_codename: Plow}
FreeBSD:
  {os: FreeBSD, os_family: FreeBSD, osfullname: FreeBSD, osfinger: FreeBSD-14, oscodename: '', osrelease: '14.0', osmajorrelease: 14,
   osrelease_info: [14, 0], osarch: amd64, cpuarch: amd64, kernel: FreeBSD, kernelrelease: 14.0-RELEASE, init: rc, groupname: wheel}
Windows:
  {os: Windows, os_family: Windows, osfullname: Microsoft Windows Server 2022 Standard, osfinger: Windows-2022Server, osrelease: 2022Server,
   osrelease_info: [2022, 0], osversion: 10.0.20348, cpuarch: AMD64, kernel: Windows, kernelrelease: 10.0.20348, init: Windows,
   shell: 'C:\Windows\system32\cmd.exe', username: SYSTEM, windowsdomain: WORKGROUP}
