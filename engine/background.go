package engine

import (
	"context"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

// background is the work that an engine does unasked. The zero value has none.
type background struct {
	mutex   sync.Mutex
	cancels []context.CancelFunc
	workers sync.WaitGroup
}

// start runs a worker, which must return once its context ends.
func (b *background) start(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.cancels = append(b.cancels, cancel)
	b.workers.Go(func() { work(ctx) })
}

// stop returns when all workers have.
func (b *background) stop() {
	b.mutex.Lock()
	for _, cancel := range b.cancels {
		cancel()
	}
	b.mutex.Unlock()
	b.workers.Wait()
}

// inBackground lends a worker a superuser's session, whose queries give way to all others and leave no history.
// A transaction that the work leaves open is rolled back.
func (e *Engine) inBackground(application string, work func(*Session) error) (err error) {
	s, err := e.connect(Login{User: initName, Database: initName, Parameters: map[string]string{"application_name": application}}, true)
	if err != nil {
		return err
	}
	defer s.Close()
	defer sqlerr.Recover(&err)
	s.inBackground, s.requestStart = true, time.Now()
	return work(s)
}

// pause is false if the context ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
