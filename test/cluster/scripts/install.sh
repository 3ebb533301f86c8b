# Installs programs that are not there yet.
#   install.sh cluster [PREFIX]       all that a cluster needs; as root
#   install.sh conda DIR PACKAGE...   packages from conda-forge, in DIR/bin
set -euo pipefail

fail() { echo "$*" >&2; exit 1; }
missing() { for program; do command -v "$program" >/dev/null || return 0; done; return 1; }

from_conda() {
  local tool
  tool=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "Install micromamba, mamba or conda, or put the programs of these conda-forge packages on PATH: ${*:2}"
  echo "Installing ${*:2} in $1"
  "$tool" create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

cluster() {
  local prefix=$1 install=() unpack=() work
  [ "$(uname)" = Linux ] || fail "A real cluster needs Linux."
  PATH=$PATH:$prefix/bin:/usr/sbin:/sbin:/usr/lib/cni:/opt/cni/bin:/usr/libexec/cni
  mkdir -p "$prefix/bin"

  if missing kube-apiserver kube-controller-manager kube-scheduler kubeadm kubelet kubectl; then
    from_conda "$prefix/kubernetes" kubernetes-{server,node,client}=1.34.3
    ln -sf "$prefix"/kubernetes/bin/kube* "$prefix/bin/"
  fi

  ! missing runc || install+=(runc)
  ! missing ptp || install+=(containernetworking-plugins)
  ! missing ip || install+=(iproute2)
  ! missing iptables-restore || install+=(iptables)
  ! missing nsenter unshare findmnt || install+=(util-linux)
  ! missing busybox || install+=(busybox-static)
  ! missing bash-static || install+=(bash-static)
  # Installing these two would start services on the host, so they are only unpacked.
  ! missing containerd ctr || unpack+=(containerd)
  ! missing etcd || unpack+=(etcd-server)
  [ $((${#install[@]} + ${#unpack[@]})) -gt 0 ] || return 0

  ! missing apt-get || fail "Install your system's equivalents of these Debian packages: ${install[*]} ${unpack[*]}"
  echo "Installing" "${install[@]}" "${unpack[@]}"
  apt-get update -qq
  [ ${#install[@]} -eq 0 ] || DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${install[@]}" >/dev/null
  for package in "${unpack[@]}"; do
    work=$(mktemp -d)
    chown _apt "$work"
    (cd "$work" && apt-get download -qq "$package" && dpkg-deb --extract ./*.deb files)
    cp -a "$work"/files/usr/bin/. "$prefix/bin/"
    rm -r "$work"
  done
}

case ${1:-} in
  cluster) cluster "${2:-/opt/keelson}" ;;
  conda) from_conda "${@:2}" ;;
  *) fail "usage: install.sh cluster [PREFIX] | conda DIR PACKAGE..." ;;
esac
