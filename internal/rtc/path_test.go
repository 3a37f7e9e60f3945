package rtc

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/transport/v5/vnet"
	"github.com/pion/webrtc/v4"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/nudge"
)

func TestASilentPathIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		router, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: "192.0.2.0/24", LoggerFactory: Quiet})
		rig.Check(t, err)
		var ends [2]*webrtc.PeerConnection
		for i := range ends {
			network, err := vnet.NewNet(&vnet.NetConfig{})
			rig.Check(t, err)
			rig.Check(t, router.AddNet(network))
			var settings webrtc.SettingEngine
			settings.SetNet(network)
			api, err := NewAPI(settings)
			rig.Check(t, err)
			ends[i], err = api.NewPeerConnection(webrtc.Configuration{})
			rig.Check(t, err)
			defer ends[i].Close()
		}
		rig.Check(t, router.Start())
		up, down := make(chan struct{}, 1), make(chan struct{}, 1)
		Follow(ends[0], func() { nudge.Send(up) }, func() { nudge.Send(down) })
		tell := func(from, to *webrtc.PeerConnection) func(webrtc.SessionDescription, error) {
			return func(description webrtc.SessionDescription, err error) {
				rig.Check(t, err)
				gathered := webrtc.GatheringCompletePromise(from)
				rig.Check(t, from.SetLocalDescription(description))
				<-gathered
				rig.Check(t, to.SetRemoteDescription(*from.LocalDescription()))
			}
		}
		_, err = ends[0].AddTransceiverFromKind(webrtc.RTPCodecTypeAudio)
		rig.Check(t, err)
		tell(ends[0], ends[1])(ends[0].CreateOffer(nil))
		tell(ends[1], ends[0])(ends[1].CreateAnswer(nil))
		<-up
		if time.Sleep(20 * time.Second); len(down) > 0 {
			t.Error("an idle path was given up")
		}

		rig.Check(t, router.Stop())
		start := time.Now()
		if <-down; (time.Since(start) - 5*time.Second).Abs() > time.Second {
			t.Errorf("it was given up after %v", time.Since(start))
		}
	})
}
