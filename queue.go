package hostsfile

import (
	"context"
	"sync"

	"github.com/hostsfile/hostsfile/internal/sys"
)

// A queueKey is what goroutines queue for: a path, or a file's identity.
type queueKey struct {
	path string
	id   sys.FileID
}

type queue struct {
	turn  chan struct{} // full while someone has the turn; senders are served in order
	users int           // guarded by queuesMu
}

var (
	queuesMu sync.Mutex
	queues   = map[queueKey]*queue{}
)

// takeTurn waits until no other goroutine of this process has the turn for
// key. Waiting here costs neither a thread nor a descriptor.
func takeTurn(ctx context.Context, key queueKey) (done func(), err error) {
	queuesMu.Lock()
	q := queues[key]
	if q == nil {
		q = &queue{turn: make(chan struct{}, 1)}
		queues[key] = q
	}
	q.users++
	queuesMu.Unlock()

	leave := func() {
		queuesMu.Lock()
		defer queuesMu.Unlock()
		if q.users--; q.users == 0 {
			delete(queues, key)
		}
	}
	select {
	case q.turn <- struct{}{}:
		return func() { <-q.turn; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
