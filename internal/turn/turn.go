// Package turn lets the goroutines of one process use a resource one at a time,
// in the order in which they asked for it. A goroutine that waits here needs
// neither a thread nor a file descriptor, as it would if it waited in the kernel.
package turn

import (
	"context"
	"sync"
)

type queue struct {
	turn  chan struct{} // full while a goroutine has the turn; senders are served in order
	users int           // goroutines that have or want the turn; guarded by mu
}

var (
	mu     sync.Mutex
	queues = map[string]*queue{}
)

// Take waits until no other goroutine has the turn for key, or until ctx ends.
// The caller must call done to pass the turn on.
func Take(ctx context.Context, key string) (done func(), err error) {
	mu.Lock()
	q := queues[key]
	if q == nil {
		q = &queue{turn: make(chan struct{}, 1)}
		queues[key] = q
	}
	q.users++
	mu.Unlock()

	leave := func() {
		mu.Lock()
		defer mu.Unlock()
		q.users--
		if q.users == 0 {
			delete(queues, key)
		}
	}
	select {
	case q.turn <- struct{}{}: // a free turn is taken even if ctx has ended
	default:
		select {
		case q.turn <- struct{}{}:
		case <-ctx.Done():
			leave()
			return nil, ctx.Err()
		}
	}
	return func() {
		<-q.turn
		leave()
	}, nil
}
