//go:build linux

package floor

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/natron-cm/natron/transport/pki"
)

const (
	batchSize = 100
	// About the sizes of a job and of its result.
	requestSize, answerSize = 80, 64
)

// Serve is the role of the server, which also makes the requests, as a master does. It keeps its files in the working folder.
func Serve([]string) error {
	certificate, err := selfSigned()
	if err != nil {
		return err
	}
	broker, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: port, MaxConn: 1 << 20, JetStream: true, StoreDir: "store", SyncAlways: true,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}}, TLSTimeout: patience.Seconds(),
	})
	if err != nil {
		return err
	}
	broker.Start()
	conn, err := nats.Connect("", nats.InProcessServer(broker))
	if err != nil {
		return err
	}
	streams, err := jetstream.New(conn)
	if err == nil {
		_, err = streams.CreateStream(context.Background(), jetstream.StreamConfig{Name: "answers", Subjects: []string{"stored"}, AllowAtomicPublish: true})
	}
	if err != nil {
		return err
	}
	_, err = conn.Subscribe(measureSubject, func(m *nats.Msg) {
		count, _ := strconv.Atoi(string(m.Data))
		figures, err := measure(conn, count)
		reply, _ := json.Marshal(figures) // Numbers always encode.
		if err != nil {
			reply = []byte(err.Error())
		}
		_ = m.Respond(reply) // Else the asker times out.
	})
	if err == nil {
		broker.WaitForShutdown()
	}
	return err
}

func selfSigned() (tls.Certificate, error) {
	key, err := pki.NewKey()
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(1, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err == nil {
		err = os.WriteFile(certificateFile, der, 0o644)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

func measure(conn *nats.Conn, count int) (f Figures, err error) {
	began := time.Now()
	answers, err := askAll(conn, count)
	if f.Requests = time.Since(began); err == nil {
		err = store(conn, answers)
	}
	f.Storing = time.Since(began) - f.Requests
	return f, err
}

func askAll(conn *nats.Conn, count int) (answers [][]byte, err error) {
	inbox, arrived := conn.NewInbox(), make(chan *nats.Msg, count)
	subscription, err := conn.ChanSubscribe(inbox, arrived)
	if err != nil {
		return nil, err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	request := make([]byte, requestSize)
	for i := range count {
		if err := conn.PublishRequest(clientSubject(i), inbox, request); err != nil {
			return nil, err
		}
	}
	for deadline := time.After(patience); len(answers) < count; {
		select {
		case m := <-arrived:
			if answers = append(answers, m.Data); len(m.Data) != answerSize {
				return nil, errors.New("a client is not connected")
			}
		case <-deadline:
			return nil, fmt.Errorf("only %d clients answered", len(answers))
		}
	}
	return answers, nil
}

// store writes atomic batches, each with one sync.
func store(conn *nats.Conn, answers [][]byte) error {
	batch := ""
	for i, answer := range answers {
		if i%batchSize == 0 {
			batch = rand.Text()
		}
		m := &nats.Msg{Subject: "stored", Data: answer, Header: nats.Header{server.JSBatchId: {batch}, server.JSBatchSeq: {strconv.Itoa(i%batchSize + 1)}}}
		if (i+1)%batchSize != 0 && i+1 < len(answers) {
			if err := conn.PublishMsg(m); err != nil {
				return err
			}
			continue
		}
		m.Header.Set(server.JSBatchCommit, "1")
		reply, err := conn.RequestMsg(m, patience)
		if err != nil {
			return err
		}
		var ack server.PubAck
		if json.Unmarshal(reply.Data, &ack) != nil || int(ack.BatchSize) != i%batchSize+1 {
			return fmt.Errorf("a batch was not stored: %s", reply.Data)
		}
	}
	return nil
}
