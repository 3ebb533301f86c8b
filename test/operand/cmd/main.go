// The test operand's program. See package operand.
package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/keelson-project/keelson/test/operand"
)

func main() {
	port := flag.Int("port", 0, "the HTTP port; HTTPS is on the next")
	revision := flag.Int("revision", 0, "the revision to report")
	node := flag.String("node", "", "the node to report")
	flag.Parse()
	s := &server{started: time.Now(), status: operand.Status{Boot: rand.Text(), Node: *node, Revision: int32(*revision)}}
	if err := s.run(*port); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (s *server) run(port int) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	if err := readJSON(filepath.Join(operand.RevisionDir, "configmaps", operand.ConfigMap, operand.ConfigKey), &s.status.Config); err != nil {
		return err
	}
	if _, err := s.step(); err != nil {
		return err
	}
	failed := make(chan error, 2)
	go func() { failed <- s.serve(port, false) }()
	go func() { failed <- s.serve(port+1, true) }()
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case err := <-failed:
			return err
		case <-signals:
			s.terminated = time.Now()
		case <-tick:
		}
		if exit, err := s.step(); exit {
			return err
		}
	}
}

func (s *server) step() (exit bool, err error) {
	behavior := s.status.Config.Behavior
	var local operand.Behavior
	if readJSON(filepath.Join(operand.LocalDir, operand.BehaviorFile), &local) == nil {
		behavior = local
	}
	now := decide(behavior, s.started, s.terminated, time.Now())
	s.mood.Store(&now)
	return now.exit, now.failure
}

func (s *server) serve(port int, secure bool) error {
	listener, err := net.Listen("tcp", fmt.Sprintf(":%d", port))
	if err != nil {
		return err
	}
	if secure {
		public, private, keyErr := ed25519.GenerateKey(rand.Reader)
		template := &x509.Certificate{NotAfter: time.Now().AddDate(1, 0, 0)}
		cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		if err := errors.Join(keyErr, err); err != nil {
			return err
		}
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: private}}})
	}
	return (&http.Server{Handler: s, ReadHeaderTimeout: time.Minute}).Serve(listener)
}

func readJSON[T operand.Config | operand.Behavior](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// readFiles leaves out what vanishes while it reads.
func readFiles() operand.Files {
	files := operand.Files{}
	for _, dir := range []string{operand.RevisionDir, operand.CertDir} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if content, err := os.ReadFile(path); err == nil {
				files[path] = content
			}
			return nil
		})
	}
	return files
}
