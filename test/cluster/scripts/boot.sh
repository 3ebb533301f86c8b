# Process 1 of a node, in its own namespaces: boot.sh NAME ROOT KUBELET_FLAG...
set -eu
name=$1 root=$2
shift 2

echo "$name" >/proc/sys/kernel/hostname
mount -t tmpfs tmpfs /run

# The kubelet retunes the kernel, which is the host's. It gets copies to write to.
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
  cat "/proc/sys/$setting" >"/run/${setting##*/}"
  mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done

# A fresh /sys shows this node's network devices and cgroups.
hierarchies=$(findmnt -rn -t cgroup,cgroup2 -o FSTYPE,TARGET,FS-OPTIONS)
unified=$([ ! -f /sys/fs/cgroup/cgroup.controllers ] || echo yes)
umount -Rl /sys
mount -t sysfs sysfs /sys
if [ "$unified" ]; then
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  # A cgroup that holds a process cannot hand controllers to its children.
  mkdir /sys/fs/cgroup/init
  echo 0 >/sys/fs/cgroup/init/cgroup.procs
  for controller in $(</sys/fs/cgroup/cgroup.controllers); do
    echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control
  done
else
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r type target options; do
    mkdir -p "$target"
    mount -t "$type" -o "$options" "$type" "$target"
  done <<<"$hierarchies"
fi

# The overlay keeps even the mount point /etc/kubernetes off the host.
mkdir -p /run/lock /run/etc/upper /run/etc/work
mount -t overlay -o lowerdir=/etc,upperdir=/run/etc/upper,workdir=/run/etc/work overlay /etc
mkdir -p /etc/kubernetes
for dir in /etc/kubernetes /var/lib /var/log; do
  mount --bind "$root$dir" "$dir"
done
mount --make-rshared /

containerd --config "$root/containerd.toml" &
until [ -S /run/containerd/containerd.sock ]; do
  kill -0 $!
  sleep 0.05
done
touch "$root/booted"
# The kubelet starts once the images are there, and again whenever it ends.
until [ -f "$root/provisioned" ]; do sleep 0.05; done
while true; do
  kubelet "$@" || sleep 1
done
