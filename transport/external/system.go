package external

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
)

// This file is what the masters ask of the servers, in the system account.

const (
	inboxPrefix     = "_INBOX_NATRON"
	pingSubject     = "$SYS.REQ.SERVER.PING.IDZ"
	userInfoSubject = "$SYS.REQ.USER.INFO"

	varz     = "VARZ"
	accountz = "ACCOUNTZ"
	connz    = "CONNZ"
	kickz    = "KICK"
)

func serverSubject(id, kind string) string { return "$SYS.REQ.SERVER." + id + "." + kind }

func eventSubject(a account, kind string) string { return "$SYS.ACCOUNT." + string(a) + "." + kind }

// refusal is an error that a server answered with.
type refusal struct {
	Description string `json:"description"`
}

func (r *refusal) Error() string { return r.Description }

func isRefusal(err error) bool {
	_, refused := errors.AsType[*refusal](err)
	return refused
}

func ask[Answer any](ctx context.Context, conn *nats.Conn, subject, request string) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var answer struct {
		Data  Answer   `json:"data"`
		Error *refusal `json:"error"`
	}
	reply, err := conn.RequestWithContext(ctx, subject, []byte(request))
	if err == nil {
		err = json.Unmarshal(reply.Data, &answer)
	}
	if err == nil && answer.Error != nil {
		err = answer.Error
	}
	return answer.Data, err
}

// serverID is new each time that a server starts.
type serverID struct {
	ID string `json:"id"`
}

// rollCall lists the servers of the cluster. Those behind a gateway may be left out.
func rollCall(ctx context.Context, conn *nats.Conn) (ids []string, err error) {
	near, err := ask[settings](ctx, conn, serverSubject(conn.ConnectedServerId(), varz), "")
	if err != nil {
		return nil, err
	}
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	if err := conn.PublishRequest(pingSubject, answers.Subject, nil); err != nil {
		return nil, err
	}
	for len(ids) <= near.Remotes {
		answer, err := answers.NextMsg(beatInterval)
		var server serverID
		if err != nil || json.Unmarshal(answer.Data, &server) != nil {
			break // One that is slow is looked at when it does answer.
		}
		ids = append(ids, server.ID)
	}
	if ids == nil {
		return nil, errors.New("no NATS server answers in the system account")
	}
	return ids, nil
}

type connection struct {
	ID   uint64 `json:"cid"`
	Name string `json:"name"`
	User string `json:"authorized_user"`
}

// connections lists an account's at one server. It has every one that was open throughout.
func connections(ctx context.Context, conn *nats.Conn, server string, in account) ([]connection, error) {
	return gather(1024, func(offset, limit int) ([]connection, error) {
		page, err := ask[struct{ Connections []connection }](ctx, conn, serverSubject(server, connz),
			fmt.Sprintf(`{"acc":%q,"auth":true,"offset":%d,"limit":%d}`, in, offset, limit))
		return page.Connections, err
	})
}

// gather reads a list that is in order of id, and changes meanwhile. Each page must reach back into the last.
func gather(limit int, read func(offset, limit int) ([]connection, error)) (all []connection, err error) {
	for offset, last := 0, uint64(0); ; {
		page, err := read(offset, limit)
		if err != nil {
			return nil, err
		}
		if offset > 0 && (len(page) == 0 || page[0].ID > last) {
			offset = max(0, offset-limit/2)
			continue
		}
		for _, c := range page {
			if c.ID > last {
				all, last = append(all, c), c.ID
			}
		}
		if len(page) < limit {
			return all, nil
		}
		offset += limit - limit/8
	}
}
