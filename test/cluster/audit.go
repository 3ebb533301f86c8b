package cluster

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// AuditLog is the running cluster's audit log.
const AuditLog = logDir + "/audit.log"

const (
	auditPolicyFile = configDir + "/audit.yaml"
	auditPolicy     = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: ["system:apiserver"]}
- {level: Metadata}
`
)

// Audit returns one event for each request that the API server has received
// since a time and answered, without its own. A watch counts when it opens.
func (c *Cluster) Audit(since time.Time) ([]auditv1.Event, error) {
	return ReadAudit(AuditLog, since)
}

// An AuditMark is a moment in the running cluster's audit log.
type AuditMark struct {
	Time   time.Time
	offset int64
}

// MarkAudit returns the present moment.
func (c *Cluster) MarkAudit() (AuditMark, error) {
	log, err := os.Stat(AuditLog)
	if err != nil {
		return AuditMark{}, err
	}
	return AuditMark{Time: time.Now(), offset: log.Size()}, nil
}

// Audit is [Cluster.Audit] since the mark, without the cost of reading what came before.
func (m AuditMark) Audit() ([]auditv1.Event, error) {
	log, err := os.Open(AuditLog)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// The mark may fall inside a line that was being written.
	rest := bufio.NewReader(io.NewSectionReader(log, max(m.offset-1, 0), math.MaxInt64))
	if _, err := rest.ReadString('\n'); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return readAudit(rest, m.Time)
}

// ReadAudit is Audit for a log that was saved, or that another process's cluster writes.
func ReadAudit(path string, since time.Time) ([]auditv1.Event, error) {
	log, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return readAudit(log, since)
}

func readAudit(log io.Reader, since time.Time) ([]auditv1.Event, error) {
	var events []auditv1.Event
	seen := sets.New[types.UID]()
	for decoder := json.NewDecoder(log); ; {
		var event auditv1.Event
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // the last line may be half written
			return events, nil
		case err != nil:
			return nil, fmt.Errorf("reading the audit log: %w", err)
		case !seen.Has(event.AuditID) && !event.RequestReceivedTimestamp.Time.Before(since):
			seen.Insert(event.AuditID)
			events = append(events, event)
		}
	}
}
