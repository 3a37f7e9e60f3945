package media

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pion/ice/v4"
	"github.com/pion/webrtc/v4"

	"github.com/reachylink/reachy-link/internal/rtc"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/config"
)

// socketBytes holds the burst of a key frame to many viewers.
const socketBytes = 4 << 20

// A Port is the one UDP and one TCP port of every WebRTC connection. It is an ICE-lite agent:
// it only answers, so no offer can make the relay send to an address of the offer's choosing.
type Port struct {
	settings config.Media
	api      *webrtc.API
	udp      ice.UDPMux
	tcp      ice.TCPMux
	public   atomic.Pointer[[]netip.Addr]
}

// Listen opens the port.
func Listen(settings config.Media) (*Port, error) {
	bind := net.ParseIP(settings.Bind)
	ours := func(ip net.IP) bool { return bind == nil || bind.IsUnspecified() || bind.Equal(ip) }
	listener, err := net.Listen("tcp", settings.Listen())
	if err != nil {
		return nil, err
	}
	quiet := rtc.Quiet.NewLogger("")
	// A socket for each address, so that a reply comes from the address that was asked.
	udp, err := ice.NewMultiUDPMuxFromPort(settings.Port, ice.UDPMuxFromPortWithIPFilter(ours), ice.UDPMuxFromPortWithLoopback(),
		ice.UDPMuxFromPortWithReadBufferSize(socketBytes), ice.UDPMuxFromPortWithWriteBufferSize(socketBytes), ice.UDPMuxFromPortWithLogger(quiet))
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	p := &Port{settings: settings, udp: udp, tcp: newTCPMux(listener)}
	p.public.Store(new([]netip.Addr))
	var engine webrtc.SettingEngine
	engine.SetLite(true)
	engine.DisableActiveTCP(true)
	engine.SetIPFilter(ours)
	engine.SetICEUDPMux(p.udp)
	engine.SetICETCPMux(p.tcp)
	if p.api, err = rtc.NewAPI(engine); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close closes the port.
func (p *Port) Close() error { return errors.Join(p.udp.Close(), p.tcp.Close()) }

// Resolve looks up the port's further addresses. After a failure the earlier ones stay.
func (p *Port) Resolve(ctx context.Context) error {
	var all []netip.Addr
	for _, host := range p.settings.Addresses {
		found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return err
		}
		all = append(all, found...)
	}
	p.public.Store(&all)
	return nil
}

var errBadOffer = errors.New("the offer cannot be used")

// answer returns a connection for an offer, with what prepare added to it.
func (p *Port) answer(offer string, prepare func(*webrtc.PeerConnection) error) (_ *webrtc.PeerConnection, answer protocol.MediaAnswer, err error) {
	if len(offer) > protocol.MaxSDPBytes || strings.Count(offer, "m=video")+strings.Count(offer, "m=audio") > 2 || strings.Contains(offer, "m=application") {
		return nil, answer, fmt.Errorf("%w: it may have one video and one audio section, in %d bytes", errBadOffer, protocol.MaxSDPBytes)
	}
	pc, err := p.api.NewPeerConnection(webrtc.Configuration{})
	if err != nil {
		return nil, answer, err
	}
	defer func() {
		if err != nil {
			_ = pc.Close() // it never carried anything
			err = fmt.Errorf("%w: %.200s", errBadOffer, err.Error())
		}
	}()
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(offer)), func(line string) bool {
		return isCandidate(line) || strings.HasPrefix(line, "a=ice-lite")
	})
	if err := pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: strings.Join(lines, "")}); err != nil {
		return nil, answer, err
	}
	if err := prepare(pc); err != nil {
		return nil, answer, err
	}
	description, err := pc.CreateAnswer(nil)
	if err != nil {
		return nil, answer, err
	}
	gathered := webrtc.GatheringCompletePromise(pc) // at once, as the sockets are open
	if err := pc.SetLocalDescription(description); err != nil {
		return nil, answer, err
	}
	<-gathered
	return pc, p.arrange(pc.LocalDescription().SDP), nil
}

func isCandidate(line string) bool { return strings.HasPrefix(line, "a=candidate:") }

// arrange adds the further addresses to a description, and sets its TCP candidates aside.
func (p *Port) arrange(description string) protocol.MediaAnswer {
	var kept strings.Builder
	answer := protocol.MediaAnswer{Later: []string{}}
	place := func(line string) {
		switch fields := strings.Fields(line); {
		case !isCandidate(line):
			kept.WriteString(line)
		case fields[1] != "1": // RTCP shares RTP's component
		case fields[2] == "tcp":
			answer.Later = append(answer.Later, strings.TrimSpace(strings.TrimPrefix(line, "a=")))
		default:
			kept.WriteString(line)
		}
	}
	for line := range strings.Lines(description) {
		if !strings.HasPrefix(line, "a=end-of-candidates") {
			place(line)
			continue
		}
		// The priorities are a little below those of this machine's own addresses.
		for i, address := range *p.public.Load() {
			place(fmt.Sprintf("a=candidate:u%d 1 udp 2130700000 %s %d typ host\r\n", i, address.Unmap(), p.settings.Port))
			place(fmt.Sprintf("a=candidate:t%d 1 tcp 1671400000 %s %d typ host tcptype passive\r\n", i, address.Unmap(), p.settings.Port))
		}
	}
	answer.SDP = kept.String()
	return answer
}
