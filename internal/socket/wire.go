package socket

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// ErrSlowPeer ends a connection whose peer does not read what it is sent.
var ErrSlowPeer = errors.New("the peer is not reading")

// Write buffers are shared, since most connections are idle most of the time.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// maxPooledBytes keeps the buffer of one picture from being held for small frames.
const maxPooledBytes = 64 << 10

// A wire is the net.Conn beneath the WebSocket library. Its Write only queues:
// a goroutine that lives while there is work sends all that has gathered in one
// system call. Its Read gives up on a silent peer.
type wire struct {
	net.Conn
	silence atomic.Int64 // a time.Duration; 0 waits for ever
	reader  sleeper      // under Attend

	mu       sync.Mutex
	queued   *[]byte // nil when empty
	unsent   int     // bytes queued or being written
	flushing bool
	closing  bool  // close once flushed
	err      error // why writes fail
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	w.listen()
	return n, err
}

// listen starts the count of silence anew.
func (w *wire) listen() (silence time.Duration) {
	var deadline time.Time
	if silence = time.Duration(w.silence.Load()); silence > 0 {
		deadline = time.Now().Add(silence)
	}
	_ = w.SetReadDeadline(deadline) // on a closed socket, Read fails too
	return silence
}

func (w *wire) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return 0, w.err
	}
	if w.queued == nil {
		w.queued = buffers.Get().(*[]byte)
	}
	*w.queued = append(*w.queued, p...)
	w.unsent += len(p)
	if !w.flushing {
		w.flushing = true
		go w.flush()
	}
	return len(p), nil
}

// SetWriteDeadline does nothing, since Write never waits.
func (w *wire) SetWriteDeadline(time.Time) error { return nil }

func (w *wire) flush() {
	w.mu.Lock()
	for w.queued != nil {
		batch := w.queued
		w.queued = nil
		w.mu.Unlock()
		_, err := w.Conn.Write(*batch)
		w.mu.Lock()
		w.unsent -= len(*batch)
		if cap(*batch) <= maxPooledBytes {
			*batch = (*batch)[:0]
			buffers.Put(batch)
		}
		if err != nil {
			w.stop(err)
		}
	}
	w.flushing = false
	closing := w.closing
	w.mu.Unlock()
	if closing {
		_ = w.closeNow()
	}
}

// stop refuses further writes and drops those queued. The caller holds mu.
func (w *wire) stop(err error) {
	if w.err == nil {
		w.err = err
	}
	w.queued, w.closing = nil, true
}

// Close closes the socket once what is queued has gone out, or closeGrace has passed.
func (w *wire) Close() error {
	w.mu.Lock()
	w.closing = true
	if w.err == nil {
		w.err = net.ErrClosed
	}
	flushing := w.flushing
	w.mu.Unlock()
	if flushing {
		return w.Conn.SetWriteDeadline(time.Now().Add(closeGrace))
	}
	return w.closeNow()
}

func (w *wire) closeNow() error {
	defer w.reader.rouse() // a closed socket rings no bell
	return w.Conn.Close()
}

func (w *wire) backlog() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unsent
}
