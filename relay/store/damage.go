package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"runtime/debug"
)

// A DamageError means that the store's file is not as the relay wrote it.
type DamageError struct{ Detail string }

func (e *DamageError) Error() string {
	return "the store is damaged: " + e.Detail + "; stop the relay and run `reachy-relay restore BACKUP`, or move the file away to start afresh"
}

func damaged(format string, args ...any) error { return &DamageError{fmt.Sprintf(format, args...)} }

// Each value in the file ends with a checksum of its table, its key and itself.
const sealSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(table, key, value []byte) uint32 {
	return crc32.Update(crc32.Update(crc32.Checksum(table, castagnoli), castagnoli, key), castagnoli, value)
}

func seal(table, key, value []byte) []byte {
	sealed := append(make([]byte, 0, len(value)+sealSize), value...)
	return binary.BigEndian.AppendUint32(sealed, checksum(table, key, value))
}

// unseal returns nil for nil.
func unseal(table, key, sealed []byte) ([]byte, error) {
	n := len(sealed) - sealSize
	switch {
	case sealed == nil:
		return nil, nil
	case n < 0 || binary.BigEndian.Uint32(sealed[n:]) != checksum(table, key, sealed[:n]):
		name, _, _ := bytes.Cut(key, []byte{0})
		return nil, damaged("%.100q in %.40q fails its checksum", name, table)
	}
	return sealed[:n:n], nil
}

// guarded calls bbolt, which answers a damaged page with a panic or a fault.
func guarded(transact func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged("%.200v", cause)
		}
	}()
	return transact()
}
