package media

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/rtc"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/fleet"
)

// A robot remembers what it was last asked for.
type robot struct {
	mu   sync.Mutex
	want protocol.MediaWant
}

func (*robot) Name() string { return "mini" }

func (r *robot) Robot() (*fleet.Robot, error) {
	return &fleet.Robot{Features: []protocol.Feature{protocol.FeatureMedia}, Link: r}, nil
}

func (r *robot) Send(frame protocol.Frame) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.want, _ = frame.(protocol.MediaWant)
	return nil
}

func (r *robot) expect(t *testing.T, want protocol.MediaWant) {
	t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.want != want {
		t.Errorf("the robot was asked for %+v, want %+v", r.want, want)
	}
}

// A page takes that long over each picture.
type page struct {
	delay time.Duration

	mu       sync.Mutex
	last     Event
	pictures []byte // the last byte of each
}

func (p *page) Send(text []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return json.Unmarshal(text, &p.last)
}

func (p *page) SendBinary(picture []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pictures = append(p.pictures, picture[len(picture)-1])
	return nil
}

func (p *page) Confirm(delivered func()) { time.AfterFunc(p.delay, delivered) }

func (p *page) expect(t *testing.T, pictures ...byte) {
	t.Helper()
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !bytes.Equal(p.pictures, pictures) {
		t.Errorf("the page got pictures %v, want %v", p.pictures, pictures)
	}
}

func watch(t *testing.T, hub *Hub, r *robot, p *page) *Viewer {
	t.Helper()
	v, err := hub.Watch(r, "ada", p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	return v
}

func newHub(port *Port) *Hub { return NewHub(port, log.New(io.Discard)) }

func TestPicturesFollowWhenWebRTCDoesNotAndEndWithTheLastViewer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub(new(Port)), new(robot)
		v, _ := hub.Watch(r, "ada", new(page))
		r.expect(t, protocol.MediaWant{WebRTC: true, Video: true})
		time.Sleep(videoPatience + remindEvery)
		r.expect(t, protocol.MediaWant{WebRTC: true, Pictures: true})

		_ = r.Send(protocol.MediaWant{}) // as a robot forgets when its link drops
		v.Listen(true)                   // with no path for it
		time.Sleep(2 * remindEvery)
		r.expect(t, protocol.MediaWant{WebRTC: true, Pictures: true})
		v.Close()
		time.Sleep(time.Minute)
		r.expect(t, protocol.MediaWant{})
	})
}

func TestASlowViewerSkipsPicturesAndHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r, quick, slow := newHub(nil), new(robot), new(page), &page{delay: 5 * time.Second}
		watch(t, hub, r, quick)
		watch(t, hub, r, slow)
		r.expect(t, protocol.MediaWant{Pictures: true})
		start := []byte{0xff, 0xd8}
		for _, part := range []protocol.PicturePart{
			{Data: start},
			{Offset: 2, Data: []byte{1}, Last: true},
			{Data: start}, // cut off by a drop
			{Data: append(start, 2), Last: true},
			{Data: []byte("<svg>"), Last: true},
			{Data: start},
			{Offset: 2, Data: make([]byte, protocol.MaxPictureBytes), Last: true},
			{Data: append(start, 3), Last: true},
		} {
			hub.Receive(r, part)
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(slow.delay)
		quick.expect(t, 1, 2, 3)
		slow.expect(t, 1, 3)

		late, later := new(page), new(page)
		watch(t, hub, r, late)
		late.expect(t, 3)
		hub.Receive(r, protocol.MediaState{NoCamera: "asleep"})
		watch(t, hub, r, later)
		later.expect(t)
	})
}

func TestOneTalksAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub(nil), new(robot)
		first, _ := hub.Watch(r, "grace", new(page))
		second := watch(t, hub, r, new(page))
		if took, err := first.Talk(true); !took || err != nil {
			t.Fatal(took, err)
		}
		if _, err := second.Talk(true); err == nil || err.Error() != "grace is talking" {
			t.Errorf("a second talker got %v", err)
		}
		_, _ = second.Talk(false)
		r.expect(t, protocol.MediaWant{Pictures: true, Talk: true})
		first.Close()
		r.expect(t, protocol.MediaWant{Pictures: true})
	})
}

func TestViewersAreLimited(t *testing.T) {
	hub, r := newHub(nil), new(robot)
	for range MaxViewersOfRobot {
		watch(t, hub, r, new(page))
	}
	if _, err := hub.Watch(r, "ada", new(page)); !errors.Is(err, ErrCrowded) {
		t.Errorf("one more got %v", err)
	}
	for range MaxViewers - MaxViewersOfRobot {
		watch(t, hub, new(robot), new(page))
	}
	if _, err := hub.Watch(new(robot), "ada", new(page)); !errors.Is(err, ErrCrowded) {
		t.Errorf("one more of another robot got %v", err)
	}
}

func TestOffersAreLimited(t *testing.T) {
	port := loopbackPort(t, "127.0.0.9")
	synctest.Test(t, func(t *testing.T) {
		l := newLeg(port, func() {})
		for i, want := range append(slices.Repeat([]error{errBadOffer}, 5), errTooManyOffers) {
			if _, err := l.connect("m=application", ends{}); !errors.Is(err, want) {
				t.Errorf("offer %d gave %v", i, err)
			}
		}
	})
}

func TestAnAnswerOffersUDPFirstAndEveryAddress(t *testing.T) {
	port, pc := loopbackPort(t, "127.0.0.9"), newPeer(t)
	_, err := rtc.AddAudio(pc)
	must(t, err)
	offer, err := pc.CreateOffer(nil)
	must(t, err)

	p := new(page)
	v := watch(t, newHub(port), new(robot), p)
	for _, bad := range []string{"", "v=0\r\n", offer.SDP + strings.Repeat("m=audio\r\n", 2), offer.SDP + strings.Repeat("a=x\r\n", protocol.MaxSDPBytes/5)} {
		if err := v.Connect(protocol.MediaOffer{SDP: bad}); !errors.Is(err, errBadOffer) {
			t.Errorf("%.20q gave %v", bad, err)
		}
	}
	must(t, v.Connect(protocol.MediaOffer{Attempt: 7, SDP: offer.SDP}))
	p.mu.Lock()
	defer p.mu.Unlock()
	answer := p.last.Answer
	for _, address := range []string{" 127.0.0.1 ", " 127.0.0.9 "} {
		later := slices.ContainsFunc(answer.Later, func(candidate string) bool { return strings.Contains(candidate, address) })
		if !later || !strings.Contains(answer.SDP, address) || strings.Contains(answer.SDP, " tcp ") || answer.Attempt != 7 {
			t.Errorf("%s is not offered for UDP and then TCP: %+v", address, answer)
		}
	}
}
