package installerpod

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/cert"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/apiclient"
	"github.com/keelson-project/keelson/node/internal/nodetest"
)

var serverCert = sync.OnceValues(func() (certPEM, keyPEM []byte) {
	certPEM, keyPEM, _ = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{apiclient.ServerName})
	return certPEM, keyPEM
})

// apiServer serves what an installer's role allows, for one namespace.
type apiServer struct {
	scope      api.Scope
	mu         sync.Mutex
	pods       map[string]*corev1.Pod
	changed    chan struct{}
	configMaps corev1.ConfigMapList
	secrets    corev1.SecretList
	requests   []string
	events     []string
	reports    chan api.Report
}

func newAPIServer() *apiServer {
	s := &apiServer{pods: map[string]*corev1.Pod{}, changed: make(chan struct{}), reports: make(chan api.Report, 100)}
	s.put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: nodetest.Self, UID: "installer", Annotations: map[string]string{}}})
	return s
}

func listen(t testing.TB, handler http.Handler) *httptest.Server {
	t.Helper()
	pair, err := tls.X509KeyPair(serverCert())
	must.Succeed(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.TLS = true, &tls.Config{Certificates: []tls.Certificate{pair}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server
}

func (s *apiServer) offer(revision int32, set content.Set, labelled bool) {
	for _, object := range set {
		meta := metav1.ObjectMeta{Name: s.scope.Copy(object.Name, revision)}
		if labelled {
			meta.Labels = s.scope.RevisionLabels(revision)
		}
		if object.Delimited {
			meta.Annotations = map[string]string{api.AnnotationTokens: "true"}
		}
		if object.Kind == content.Secrets {
			s.secrets.Items = append(s.secrets.Items, corev1.Secret{ObjectMeta: meta, Data: object.Binary})
		} else {
			s.configMaps.Items = append(s.configMaps.Items, corev1.ConfigMap{ObjectMeta: meta, Data: object.Text, BinaryData: object.Binary})
		}
	}
}

func (s *apiServer) put(pod *corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(pod)
}

func (s *apiServer) store(pod *corev1.Pod) {
	version, _ := strconv.Atoi(pod.ResourceVersion)
	pod.APIVersion, pod.Kind, pod.ResourceVersion = "v1", "Pod", strconv.Itoa(version+1)
	s.pods[pod.Name] = pod
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *apiServer) edit(change func(*corev1.Pod)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pod := s.pods[nodetest.Self].DeepCopy()
	change(pod)
	s.store(pod)
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	resource, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/"+nodetest.Namespace+"/"), "/")
	if r.URL.Query().Has("watch") {
		s.watch(w, r, strings.TrimPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name="))
		return
	}
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+resource)
	var answer runtime.Object
	status := http.StatusNotFound
	switch resource {
	case "pods":
		answer, status = s.patch(name, body)
	case "events":
		event := &corev1.Event{}
		_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(body, nil, event)
		s.events, answer = append(s.events, event.Reason+": "+event.Message), event
	default:
		answer = s.read(content.Kind(resource), name, r.URL.Query().Get("labelSelector"))
	}
	if answer == nil {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	_ = scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion).Encode(answer, w)
}

func (s *apiServer) read(kind content.Kind, name, selector string) runtime.Object {
	skip := func(meta metav1.ObjectMeta) bool {
		return name != meta.Name && (name != "" || labels.Set(meta.Labels).String() != selector)
	}
	configMaps := slices.DeleteFunc(slices.Clone(s.configMaps.Items), func(o corev1.ConfigMap) bool { return skip(o.ObjectMeta) })
	secrets := slices.DeleteFunc(slices.Clone(s.secrets.Items), func(o corev1.Secret) bool { return skip(o.ObjectMeta) })
	switch {
	case name == "" && kind == content.Secrets:
		return &corev1.SecretList{Items: secrets}
	case name == "":
		return &corev1.ConfigMapList{Items: configMaps}
	case kind == content.Secrets && len(secrets) > 0:
		return &secrets[0]
	case kind == content.ConfigMaps && len(configMaps) > 0:
		return &configMaps[0]
	}
	return nil
}

func (s *apiServer) patch(name string, body []byte) (runtime.Object, int) {
	var patch corev1.Pod
	pod := s.pods[name].DeepCopy()
	if json.Unmarshal(body, &patch) != nil || pod == nil {
		return nil, http.StatusNotFound
	}
	report := api.DecodeReport(patch.Annotations[api.AnnotationReport])
	if patch.UID != pod.UID || report.Phase == api.PhaseStaged && patch.ResourceVersion != pod.ResourceVersion {
		return nil, http.StatusConflict
	}
	maps.Copy(pod.Annotations, patch.Annotations)
	if s.store(pod); report.Phase != "" {
		s.reports <- report
	}
	return pod.DeepCopy(), http.StatusOK
}

func (s *apiServer) watch(w http.ResponseWriter, r *http.Request, name string) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	for sent := (*corev1.Pod)(nil); ; {
		s.mu.Lock()
		pod, changed := s.pods[name], s.changed
		s.mu.Unlock()
		if pod != sent {
			_ = json.NewEncoder(w).Encode(metav1.WatchEvent{Type: "MODIFIED", Object: runtime.RawExtension{Object: pod}})
		}
		sent = pod
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
