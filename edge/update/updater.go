package update

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/release"
	"github.com/reachylink/reachy-link/protocol"
)

// ErrRestart asks the edge to exit, so that its service starts it again with the update.
var ErrRestart = errors.New("restarting for an update")

// An Ability is how well a version works the robot's body. Versions on both sides of an update
// read the numbers, so they never change.
type Ability int

// Each includes those before it.
const (
	Nothing Ability = iota
	Reads           // the motors answer
	Drives          // they have lifted the robot from sleep, and have no fault
)

// A Body is the robot's, as an update judges it.
type Body interface {
	// Ability is what can be asked of the next version.
	Ability() Ability
	// Prove works toward an ability, and says what is missing until the body has it.
	Prove(Ability) error
}

// An Updater answers the relay's offers in a running edge. Fill in its fields, then call Run.
type Updater struct {
	Folder Folder
	// Name and Version are the running binary's, as a signature gives them.
	Name, Version string
	// OnTrial says that the running binary has yet to be confirmed, which it is once it has
	// been running for Settle since it first reached the relay, and works the Body as well as the old one did.
	OnTrial bool
	Settle  time.Duration
	Body    Body
	// Confirmed is called when that is on the disk.
	Confirmed func()
	// Up returns a channel that is closed while the relay is connected.
	Up func() <-chan struct{}
	// Quiet reports whether a restart would disturb nobody.
	Quiet func() bool
	// URL is that of the relay's binaries, and Client reaches it.
	URL, Token string
	Client     *http.Client
	Log        *log.Logger

	mu       sync.Mutex
	download *download
	problem  string // of the last attempt that failed
}

// An Offer is a frame from the relay, with the way to answer it.
type Offer struct {
	protocol.Update
	Answer func(protocol.UpdateProgress)
}

// Run answers offers until ctx ends, or until it returns ErrRestart.
func (u *Updater) Run(ctx context.Context, offers <-chan Offer) error {
	defer u.stopDownload()
	last := u.Folder.lastRecord()
	var settled chan struct{}
	switch {
	case u.OnTrial && last.Version != u.Version:
		return fmt.Errorf("this is %s, but it was signed as %s", u.Version, last.Version)
	case u.OnTrial:
		settled = make(chan struct{}, 1)
		go u.settle(ctx, last, settled)
	case last.Version != u.Version:
		u.fail(last.Problem)
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-settled:
			if err := u.Folder.confirm(); err != nil {
				return fmt.Errorf("confirm the update: %w", err)
			}
			u.Log.Info("Confirmed the update", "version", u.Version)
			u.Confirmed()
			settled = nil
		case offer := <-offers:
			progress := protocol.UpdateProgress{Stage: protocol.UpdateOnTrial}
			if settled == nil {
				progress = u.advance(ctx, offer.Update, last)
			}
			if offer.Answer(progress); progress.Stage == protocol.UpdateRestarting {
				return ErrRestart
			}
		}
	}
}

// settle needs the relay at both ends of the wait, but lets poor Wi-Fi drop it in between.
func (u *Updater) settle(ctx context.Context, attempt record, settled chan<- struct{}) {
	connected := func() bool {
		select {
		case <-u.Up():
			return true
		case <-ctx.Done():
			return false
		}
	}
	_ = u.Body.Prove(attempt.Body) // begun now, so that a fault has the wait in which to show
	if connected() && backoff.Sleep(ctx, u.Settle) == nil && u.awaitBody(ctx, attempt) && connected() {
		settled <- struct{}{}
	}
}

// awaitBody leaves the giving up to the old version, with a note for it of what is missing.
func (u *Updater) awaitBody(ctx context.Context, attempt record) bool {
	const poll, maxNotes = 250 * time.Millisecond, 5 // a dead bus fails in many words
	for notes := 0; ; {
		err := u.Body.Prove(attempt.Body)
		if err == nil {
			return true
		}
		if lack := fmt.Sprintf("it could not work the motors, as the old version did: %.300s", err); lack != attempt.Lack && notes < maxNotes {
			attempt.Lack, notes = lack, notes+1
			_ = u.Folder.write(attempt) // it is rolled back all the same
		}
		if backoff.Sleep(ctx, poll) != nil {
			return false
		}
	}
}

// advance takes the next step of an update, if it can.
func (u *Updater) advance(ctx context.Context, offer protocol.Update, last record) protocol.UpdateProgress {
	signature, size, err := u.choose(offer.Builds)
	switch d := u.download; {
	case err != nil:
		return u.fail(err.Error())
	case signature.Version == u.Version:
		return protocol.UpdateProgress{Stage: protocol.UpdateDone}
	case offer.Attempt == last.Attempt && last.Problem != "":
		return u.fail(last.Problem)
	case d == nil || d.attempt != offer.Attempt:
		if err := u.begin(ctx, offer.Attempt, signature, size); err != nil {
			return u.fail(err.Error())
		}
	}
	d := u.download
	if progress := d.state(); progress.Stage != protocol.UpdateWaiting || !u.Quiet() {
		return progress
	}
	if err := u.Folder.stage(d.path, record{Attempt: d.attempt, Version: d.signature.Version, Body: u.Body.Ability()}); err != nil {
		d.set(u.fail(errors.Join(err, u.Folder.remove(downloads+"*")).Error()))
		return d.state()
	}
	u.Log.Info("Restarting for an update", "version", d.signature.Version)
	return protocol.UpdateProgress{Stage: protocol.UpdateRestarting}
}

func (u *Updater) choose(builds []protocol.Build) (release.Signature, int64, error) {
	for _, build := range builds {
		if signature, err := release.ParseSignature(build.Signature); err == nil && signature.Name == u.Name {
			return signature, build.Size, nil
		}
	}
	return release.Signature{}, 0, fmt.Errorf("the release has no signed %s", u.Name)
}

func (u *Updater) begin(ctx context.Context, attempt string, signature release.Signature, size int64) error {
	key, err := u.Folder.Key()
	switch {
	case err != nil:
		return err
	case !signature.Follows(u.Version):
		// Or a stolen relay could bring back an old release for the sake of its faults.
		return fmt.Errorf("%s is not newer than %s, and only flashing takes a robot back", signature.Version, u.Version)
	case size < 1 || size > release.MaxBytes:
		return fmt.Errorf("the binary has %d bytes; the limit is %d", size, release.MaxBytes)
	}
	if err := signature.CheckSigner(key); err != nil {
		return err
	}
	u.stopDownload()
	d := &download{
		attempt: attempt, signature: signature, size: size, folder: u.Folder, path: u.Folder.downloadPath(signature),
		client: u.Client, url: u.URL + "/" + signature.Name, token: u.Token, ended: make(chan struct{}),
	}
	ctx, d.cancel = context.WithCancel(ctx)
	d.setReceived(0, "")
	u.mu.Lock()
	u.download, u.problem = d, ""
	u.mu.Unlock()
	u.Log.Info("Downloading an update", "version", signature.Version)
	go func() {
		defer close(d.ended)
		if err := d.run(ctx, key); err == nil {
			d.set(protocol.UpdateProgress{Stage: protocol.UpdateWaiting})
		} else if ctx.Err() == nil {
			d.set(u.fail(err.Error()))
		}
	}()
	return nil
}

func (u *Updater) stopDownload() {
	if d := u.download; d != nil {
		d.cancel()
		<-d.ended
	}
}

func (u *Updater) fail(problem string) protocol.UpdateProgress {
	u.mu.Lock()
	defer u.mu.Unlock()
	if problem != u.problem {
		u.problem = problem
		u.Log.Warn("The last update failed", "why", problem)
	}
	return protocol.UpdateProgress{Stage: protocol.UpdateFailed, Problem: problem}
}

// Status says in a line how updates stand. It may be called at any time.
func (u *Updater) Status() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch d := u.download; {
	case u.problem != "":
		return u.Version + "; the last update failed: " + u.problem
	case d == nil:
		return u.Version
	case d.state().Stage == protocol.UpdateDownloading:
		return fmt.Sprintf("%s; downloading %s, %d%%", u.Version, d.signature.Version, d.state().Percent)
	default:
		return fmt.Sprintf("%s; %s is downloaded", u.Version, d.signature.Version)
	}
}
