package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// NetworkFaults say what is wrong with a node's network. The zero value is a sound one.
type NetworkFaults struct {
	// ServiceAddress silently drops all traffic to ServiceIP.
	ServiceAddress bool
	// PodNetwork cuts off the pods that are not on the host network, and lets
	// no new one start. The node stays Ready.
	PodNetwork bool
	// Partition cuts the node off from the hub and all other nodes, while it keeps running.
	Partition bool
}

type nodeNetwork struct {
	faults    NetworkFaults
	servesAPI bool
}

// SetNetworkFaults replaces the node's faults. They outlast a power cut.
func (n *Node) SetNetworkFaults(ctx context.Context, faults NetworkFaults) error {
	return n.changeNetwork(ctx, func(network *nodeNetwork) { network.faults = faults })
}

func (n *Node) changeNetwork(ctx context.Context, change func(*nodeNetwork)) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	before := n.network
	change(&n.network)
	if n.power == nil || n.network == before {
		return nil
	}
	return n.configureNetwork(ctx)
}

func (n *Node) podSubnet() string { return fmt.Sprintf("10.78.%d.0/24", n.index) }

func (n *Node) plugIn(ctx context.Context) error {
	// The hardware address is the same on each boot, so that the peers' ARP caches stay right.
	if err := n.cluster.hub.ip(ctx,
		fmt.Sprintf("link add %s type veth peer name eth0 address 02:00:00:00:00:%02x netns %s", n.Name, n.index, n.power.netns.path()),
		"link set "+n.Name+" master br0 up",
		"route replace "+n.podSubnet()+" via "+n.IP,
	); err != nil {
		return err
	}
	if err := n.power.netns.ip(ctx,
		"link set lo up", "address add "+n.IP+"/24 dev eth0", "link set eth0 up", "route add default via "+HubIP,
	); err != nil {
		return err
	}
	return n.configureNetwork(ctx)
}

func (n *Node) configureNetwork(ctx context.Context) error {
	if n.network.servesAPI {
		if err := n.power.netns.ip(ctx, "address replace "+APIIP+"/32 dev eth0"); err != nil {
			return err
		}
	}
	subnet := n.podSubnet()
	if n.network.faults.PodNetwork {
		subnet = strings.Replace(subnet, "/24", "/32", 1) // no address to give
	}
	plugins := fmt.Sprintf(`{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp",
 "ipam": {"type": "host-local", "subnet": %q, "routes": [{"dst": "0.0.0.0/0"}]}}]}`, subnet)
	_, err := n.power.netns.run(ctx, firewall(n.network.faults), "iptables-restore")
	// containerd watches the directory, and must never read half a file.
	return errors.Join(err,
		os.WriteFile(n.Path("pods.conflist"), []byte(plugins), 0o600),
		os.Rename(n.Path("pods.conflist"), n.Path("cni/pods.conflist")))
}

// firewall returns all of a node's iptables rules. It stands in for kube-proxy too.
func firewall(faults NetworkFaults) string {
	const toAPI = " -d " + ServiceIP + " -p tcp --dport 443 -j DNAT --to-destination " + apiAddress
	rules := []string{"*nat", "-A PREROUTING" + toAPI, "-A OUTPUT" + toAPI, "COMMIT", "*filter"}
	if faults.ServiceAddress {
		const drop = " -m conntrack --ctorigdst " + ServiceIP + " -j DROP"
		rules = append(rules, "-A INPUT"+drop, "-A FORWARD"+drop, "-A OUTPUT"+drop)
	}
	if faults.PodNetwork || faults.Partition {
		rules = append(rules, "-A FORWARD -j DROP")
	}
	if faults.Partition {
		rules = append(rules, "-A INPUT -i eth0 -j DROP", "-A OUTPUT -o eth0 -j DROP")
	}
	return strings.Join(rules, "\n") + "\nCOMMIT\n"
}
