package camera

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/subprocess"
)

// An Encoder returns a shell command that writes raw H.264 to its standard output for as long as it runs.
type Encoder func() (line string, err error)

// ErrNoEncoder is the reason why a camera gives only pictures.
var ErrNoEncoder = errors.New("this robot has no H.264 encoder")

// EncoderFor returns the robot's own encoder for a camera, or nil.
func EncoderFor(still hw.Camera, kilobits int) Encoder {
	if socket, ok := still.(Socket); ok && runtime.GOOS != "windows" {
		return sync.OnceValues(func() (string, error) { return socket.pipeline(kilobits) })
	}
	if !isRPiCam(still) {
		return nil
	}
	return func() (string, error) {
		return fmt.Sprintf("exec rpicam-vid --verbose 0 --nopreview --timeout 0 --width 1280 --height 720 --framerate 30 --codec h264 --libav-format h264 "+
			"--profile baseline --intra 30 --bitrate %d --inline --flush --output -", kilobits*1000), nil
	}
}

func isRPiCam(still hw.Camera) bool {
	command, ok := still.(*Command)
	rpicam, _ := RPiCam()
	return ok && command.line == rpicam.line
}

// gstEncoders are in order of cost. The daemon shares ten frames a second, so each makes a key frame a second.
var gstEncoders = []struct{ element, settings string }{
	{"v4l2h264enc", "extra-controls=controls,video_bitrate=%d000,h264_i_frame_period=10,repeat_sequence_header=1 ! 'video/x-h264,level=(string)4'"},
	{"x264enc", "bitrate=%d key-int-max=10 tune=zerolatency speed-preset=ultrafast"},
	{"openh264enc", "bitrate=%d000 gop-size=10 complexity=low"},
}

func (s Socket) pipeline(kilobits int) (string, error) {
	for _, encoder := range gstEncoders {
		if exec.Command("gst-inspect-1.0", "--exists", encoder.element).Run() != nil {
			continue
		}
		// The queue drops frames rather than hold them, which could stall the camera for everyone.
		return "exec gst-launch-1.0 -q unixfdsrc socket-path='" + strings.ReplaceAll(string(s), "'", `'\''`) + "'" +
			" ! queue leaky=downstream max-size-buffers=1 ! videoconvert ! videoscale" +
			" ! video/x-raw,format=I420,width=1280,height=720 ! " + encoder.element + " " + fmt.Sprintf(encoder.settings, kilobits) +
			" ! video/x-h264,stream-format=byte-stream,profile=constrained-baseline ! fdsink sync=false", nil
	}
	return "", fmt.Errorf("%w: install GStreamer with v4l2h264enc, x264enc or openh264enc, or set a video command", ErrNoEncoder)
}

var errStalled = fmt.Errorf("it gave no frame for %v", hw.CaptureTimeout)

// run gives take each picture until ctx ends or the command fails. It always returns an error.
func (e Encoder) run(ctx context.Context, take func(picture []byte)) error {
	line, err := e()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, complaint := subprocess.Shell(ctx, line)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("the video command: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	err = splitLive(output, func() { stop(errStalled) }, take)
	if !errors.Is(err, io.EOF) {
		stop(err)
	}
	if err = cmd.Wait(); ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err == nil {
		err = errors.New("it ended")
	}
	if said := complaint.String(); said != "" {
		err = fmt.Errorf("%w: %q", err, said)
	}
	return fmt.Errorf("the video command failed: %w", err)
}

// splitLive is splitH264 for a source that must keep giving pictures.
func splitLive(stream io.Reader, stalled func(), take func(picture []byte)) error {
	stall := time.AfterFunc(hw.CaptureTimeout, stalled)
	defer stall.Stop()
	return splitH264(stream, func(picture []byte) {
		stall.Reset(hw.CaptureTimeout)
		take(picture)
	})
}
