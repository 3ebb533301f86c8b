package certsyncpod

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
)

// localAPI serves one Secret to one token under one TLS name, and refuses all else, events included.
func localAPI(t *testing.T, renewed *corev1.Secret) *clientcmdapi.Config {
	const secrets = "/api/v1/namespaces/" + namespace + "/secrets"
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Header.Get("Authorization") != "Bearer local" || r.TLS.ServerName != "example.com" || !strings.HasPrefix(r.URL.Path, secrets):
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Query().Has("watch"):
			<-r.Context().Done()
		case r.URL.Path == secrets:
			_ = json.NewEncoder(w).Encode(corev1.SecretList{Items: []corev1.Secret{*renewed}})
		default:
			_ = json.NewEncoder(w).Encode(renewed)
		}
	}))
	t.Cleanup(server.Close)
	return &clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"local": {
			Server:                   server.URL,
			CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"local": {Token: "local"}},
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: "local"}},
		CurrentContext: "local",
	}
}

func TestExpiredCertificateIsRenewedFromTheLocalAPIAloneUntilTheKubeconfigChanges(t *testing.T) {
	n := newNode(t)
	n.install(secret("tls", "cert", "expired"))
	config, kubeconfig := localAPI(t, secret("tls", "cert", "renewed")), filepath.Join(t.TempDir(), "kubeconfig")
	n.must(clientcmd.WriteToFile(*config, kubeconfig))
	t.Setenv(envNamespace, namespace)

	command := NewCertSyncControllerCommand([]api.Resource{{Name: "forbidden"}}, []api.Resource{{Name: "tls"}})
	command.SetArgs([]string{"--kubeconfig", kubeconfig, "--destination-dir", n.dir, "--tls-server-name-override", "example.com"})
	done := make(chan error, 1)
	go func() { done <- command.ExecuteContext(t.Context()) }()
	n.awaitFile("tls/cert", "renewed")

	config.AuthInfos["local"].Token = "another"
	n.must(clientcmd.WriteToFile(*config, kubeconfig))
	select {
	case err := <-done:
		n.must(err)
	case <-time.After(20 * time.Second):
		t.Fatal("the command outlived its kubeconfig")
	}
}

func TestTopLogLevelShowsNoSecret(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	n := newNode(t)
	n.must(err)
	defer klog.CaptureState().Restore()
	klog.LogToStderr(false)
	klog.SetOutput(log)
	n.must(new(klog.Level).Set("10"))
	klog.EnableContextualLogging(false) // as component-base does for an operator's main

	const marker = "a private key"
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	n.must(clientcmd.WriteToFile(*localAPI(t, secret("tls", "key", marker)), kubeconfig))
	o := options{kubeconfig: kubeconfig, namespace: namespace, destination: n.dir, serverName: "example.com"}
	o.inputs.Secrets = []api.Resource{{Name: "tls"}}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- o.run(ctx) }()
	n.awaitFile("tls/key", marker)
	stop()
	n.must(<-done)

	klog.Flush()
	logged, err := os.ReadFile(log.Name())
	n.must(err)
	if text := string(logged); text == "" || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(marker))) {
		t.Errorf("the log is:\n%s", text)
	}
}

func TestMissingFlagsAreAllNamed(t *testing.T) {
	t.Setenv(envNamespace, "")
	command := NewCertSyncControllerCommand(nil, nil)
	command.SetArgs([]string{})
	command.SetOut(io.Discard)
	command.SetErr(io.Discard)
	if err := command.Execute(); err == nil || !strings.Contains(err.Error(), "--namespace") || !strings.Contains(err.Error(), "--destination-dir") {
		t.Errorf("got %v", err)
	}
}
