package serialport

import (
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func terminal(t *testing.T) (path string, fd int) {
	t.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { master.Close(); slave.Close() })
	return slave.Name(), int(slave.Fd())
}

func TestOnlyOneOpensThePort(t *testing.T) {
	path, _ := terminal(t)
	first, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); !errors.Is(err, ErrBusy) {
		t.Errorf("second Open: %v", err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	second, err := Open(path)
	if err != nil {
		t.Fatalf("after Close: %v", err)
	}
	second.Close()
}

func TestEitherOfTheDaemonsLocksKeepsUsOut(t *testing.T) {
	for name, take := range map[string]func(fd int) error{
		"TIOCEXCL": func(fd int) error { return unix.IoctlSetInt(fd, unix.TIOCEXCL, 0) },
		"flock":    func(fd int) error { return unix.Flock(fd, unix.LOCK_EX) },
	} {
		path, fd := terminal(t)
		if err := take(fd); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); !errors.Is(err, ErrBusy) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestChildrenDoNotInheritThePort(t *testing.T) {
	path, _ := terminal(t)
	port, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer port.Close()
	open, err := exec.Command("ls", "-l", "/proc/self/fd/").Output()
	if err != nil || strings.Contains(string(open), path+"\n") {
		t.Errorf("a child has (%v):\n%s", err, open)
	}
}

func TestThePortIsFoundByItsUSBID(t *testing.T) {
	device := func(product string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("DEVTYPE=usb_interface\nDRIVER=cdc_acm\nPRODUCT=" + product + "\nTYPE=2/0/0\n")}
	}
	for want, root := range map[string]fstest.MapFS{
		"": {"sys/class/tty/ttyACM0/device/uevent": device("2341/43/1")},
		"/dev/ttyACM1": {
			"sys/class/tty/ttyACM0/device/uevent": device("2341/43/1"),
			"sys/class/tty/ttyACM1/device/uevent": device("1a86/55d3/445"),
			"dev/ttyAMA3":                         {},
		},
		"/dev/ttyAMA3": {"dev/ttyAMA3": {}},
	} {
		if got, err := candidatesIn(root); err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("got %v (%v), want %q", got, err, want)
		}
	}
}

func TestAnExchangeAllocatesNothingAndSilenceIsNoError(t *testing.T) {
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer slave.Close()
	port, err := Open(slave.Name())
	if err != nil {
		t.Fatal(err)
	}
	defer port.Close()
	buffer := make([]byte, 16)
	for _, timeout := range []time.Duration{0, time.Millisecond} {
		_ = port.SetReadTimeout(timeout)
		if n, err := port.Read(buffer); n != 0 || err != nil {
			t.Errorf("silence for %v gave %d bytes and %v", timeout, n, err)
		}
	}

	go func() { _, _ = io.Copy(master, master) }()
	_ = port.SetReadTimeout(time.Minute)
	question := []byte("?")
	allocations := testing.AllocsPerRun(50, func() {
		_, _ = port.Write(question)
		if n, err := port.Read(buffer); string(buffer[:n]) != "?" {
			t.Fatalf("the echo was %q and %v", buffer[:n], err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations for each exchange", allocations)
	}
}
