//go:build unix

package camera

import (
	"bytes"
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzReceive(f *testing.F) {
	f.Add(append(native.AppendUint32(native.AppendUint32(nil, 1), 2), "ab and more"...))
	f.Add(native.AppendUint32(native.AppendUint32(nil, 1), 1<<31))
	f.Add([]byte{1, 0, 0})
	f.Fuzz(func(t *testing.T, stream []byte) {
		stream = stream[:min(len(stream), 4<<10)] // what a socket holds unread
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = unix.Write(pair[0], stream)
		_ = unix.Close(pair[0])
		file := os.NewFile(uintptr(pair[1]), "camera")
		defer file.Close()
		conn, err := net.FileConn(file)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()

		var read []byte
		for m, err := receive(conn.(*net.UnixConn)); err == nil; m, err = receive(conn.(*net.UnixConn)) {
			read = append(native.AppendUint32(native.AppendUint32(read, m.kind), uint32(len(m.payload))), m.payload...)
		}
		rest, ok := bytes.CutPrefix(stream, read)
		if !ok || len(rest) >= 8 && int64(native.Uint32(rest[4:])) <= int64(len(rest)-8) {
			t.Errorf("of %x it read %x", stream, read)
		}
	})
}
