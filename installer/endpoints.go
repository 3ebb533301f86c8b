package installer

import (
	"context"
	"net"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
)

// endpointsLifetime lets the installers of one rollout share one request.
const endpointsLifetime = time.Minute

// apiEndpoints knows the API servers' own addresses, which still work when a
// broken network plugin has taken the service address away.
type apiEndpoints struct {
	addresses []string
	fetched   time.Time
}

func (e *apiEndpoints) get(ctx context.Context, client kubernetes.Interface, now time.Time) []string {
	if now.Sub(e.fetched) < endpointsLifetime {
		return e.addresses
	}
	e.fetched = now
	slice, err := client.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		klog.ErrorS(err, "Cannot read the API servers' addresses; installers may have only the service address")
		return e.addresses
	}
	e.addresses = nil
	for _, port := range slice.Ports {
		for _, endpoint := range slice.Endpoints {
			if port.Port != nil && len(endpoint.Addresses) > 0 {
				e.addresses = append(e.addresses, net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(int(*port.Port))))
			}
		}
	}
	return e.addresses
}
