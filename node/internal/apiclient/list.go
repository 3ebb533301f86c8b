package apiclient

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-project/keelson/internal/content"
)

// The API's protobuf encoding: a prefix, then an envelope whose second field is
// the list, whose second field is repeated for each item.
const (
	protobufPrefix = "k8s\x00"
	payloadField   = 2
	// itemLimit is several times what etcd stores.
	itemLimit = 16 << 20
)

// List passes each selected object to visit, encoded as protobuf. It takes one
// request and holds one object at a time, where pages would trade one for the other.
func (c *Client) List(ctx context.Context, namespace string, kind content.Kind, selector labels.Set, visit func([]byte) error) error {
	body, err := c.RESTClient().Get().Namespace(namespace).Resource(string(kind)).
		Param("labelSelector", selector.String()).SetHeader("Accept", runtime.ContentTypeProtobuf).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	prefix := make([]byte, len(protobufPrefix))
	if _, err := io.ReadFull(body, prefix); err != nil {
		return err
	}
	if string(prefix) != protobufPrefix {
		return Permanent(fmt.Errorf("the list of %s is not protobuf", kind))
	}
	return eachPayload(body, func(list io.Reader) error {
		return eachPayload(list, func(item io.Reader) error {
			data, err := io.ReadAll(io.LimitReader(item, itemLimit))
			if err != nil {
				return err
			}
			return Permanent(visit(data))
		})
	})
}

// eachPayload walks a message whose fields all carry a length.
func eachPayload(message io.Reader, visit func(io.Reader) error) error {
	reader := bufio.NewReader(message)
	for {
		tag, err := binary.ReadUvarint(reader)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		size, err := binary.ReadUvarint(reader)
		if err != nil {
			return err
		}
		field := &exactly{io.LimitedReader{R: reader, N: int64(size)}}
		if tag>>3 == payloadField {
			if err := visit(field); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, field); err != nil {
			return err
		}
	}
}

// exactly tells a field that was cut off from one that has ended.
type exactly struct{ io.LimitedReader }

func (e *exactly) Read(p []byte) (int, error) {
	n, err := e.LimitedReader.Read(p)
	if errors.Is(err, io.EOF) && e.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
