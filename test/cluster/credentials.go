package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	// AdminKubeconfig is the administrator's kubeconfig. It works in the hub and on nodes.
	AdminKubeconfig = configDir + "/admin.kubeconfig"
	// AdminGroup may do anything.
	AdminGroup = "system:masters"

	caFile = configDir + "/ca.crt"
)

// A KeyPair is a certificate and its private key, in PEM.
type KeyPair struct{ Cert, Key []byte }

type authority struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
	pem  []byte
}

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "keelson-cluster"}, key)
	if err != nil {
		return nil, err
	}
	pem, err := certutil.EncodeCertificates(cert)
	return &authority{cert: cert, key: key, pem: pem}, err
}

// CA returns the certificate, in PEM, that everything in the cluster trusts.
func (c *Cluster) CA() []byte { return c.ca.pem }

// Issue signs a certificate for both client and server use. Hosts are IP addresses or DNS names.
func (c *Cluster) Issue(subject pkix.Name, hosts ...string) (KeyPair, error) {
	template := &x509.Certificate{
		Subject:     subject,
		NotBefore:   c.ca.cert.NotBefore,
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, c.ca.cert, key.Public(), c.ca.key)
	if err != nil {
		return KeyPair{}, err
	}
	certPEM, certErr := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return KeyPair{Cert: certPEM, Key: keyPEM}, errors.Join(certErr, keyErr)
}

// Kubeconfig returns a self-contained kubeconfig for a user. It works in the hub, on nodes and in pods.
func (c *Cluster) Kubeconfig(user string, groups ...string) ([]byte, error) {
	pair, err := c.Issue(pkix.Name{CommonName: user, Organization: groups})
	if err != nil {
		return nil, err
	}
	const name = "keelson"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: APIURL, CertificateAuthorityData: c.CA()}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// KubeconfigFile writes a user's Kubeconfig to a file that the hub and the nodes can read.
func (c *Cluster) KubeconfigFile(user string, groups ...string) (path string, err error) {
	kubeconfig, err := c.Kubeconfig(user, groups...)
	if err != nil {
		return "", err
	}
	path = filepath.Join(configDir, url.PathEscape(user)+".kubeconfig")
	return path, os.WriteFile(path, kubeconfig, 0o600)
}

// ConfigFor returns a user's configuration for the calling process, with client-go's default rate limit.
func (c *Cluster) ConfigFor(user string, groups ...string) (*rest.Config, error) {
	kubeconfig, err := c.Kubeconfig(user, groups...)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Dial = c.Dial
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil } // whatever the environment says
	return config, nil
}

func (c *Cluster) createCredentials() (err error) {
	if c.ca, err = newAuthority(); err != nil {
		return err
	}
	hosts := []string{APIIP, ServiceIP, "127.0.0.1", "localhost", "kubernetes.default.svc"}
	for _, node := range c.Nodes {
		hosts = append(hosts, node.IP)
	}
	server, serverErr := c.Issue(pkix.Name{CommonName: "kube-apiserver", Organization: []string{AdminGroup}}, hosts...)
	tokenKey, tokenErr := keyutil.MakeEllipticPrivateKeyPEM()
	_, adminErr := c.KubeconfigFile("admin", AdminGroup)
	if err := errors.Join(serverErr, tokenErr, adminErr, writeFiles(map[string]string{
		caFile:         string(c.CA()),
		serverCertFile: string(server.Cert),
		serverKeyFile:  string(server.Key),
		tokenKeyFile:   string(tokenKey),
	})); err != nil {
		return err
	}
	if c.Config, err = c.ConfigFor("admin", AdminGroup); err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Client, err = kubernetes.NewForConfig(c.Config)
	return err
}

func writeFiles(files map[string]string) error {
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
