package store

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"io"
	"math"
)

// The layout of a bbolt file, version 2. bbolt trusts what it maps, so damage makes it panic, loop
// or write over live pages, and its own check does no better. This reader trusts nothing.
const (
	pageHeader   = 16 // id, kind, count of elements, count of further pages
	elementSize  = 16
	bucketHeader = 16 // root page, or 0 if the page follows here
	leastPage    = 1 << 10
	metaSize     = 64 // after the page's header; its last 8 bytes are a checksum

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
)

// wholeFile is a budget that no store exceeds.
const wholeFile = math.MaxInt64

var native = binary.NativeEndian

// An inspection reads a store's file breadth first, so that small tables come before the bulk of large ones.
type inspection struct {
	file     io.ReaderAt
	pageSize uint64
	claimed  []bool // by page
	queue    []subtree
	// oneHeader says that the other, which may have been the later, is spoilt.
	oneHeader bool
}

// A subtree holds keys from low on, and below high if there is one.
type subtree struct {
	page      uint64
	table     []byte // nil for the list of tables
	low, high []byte
}

// inspect looks for damage in up to about budget bytes of a file that nobody is writing.
func inspect(file *io.SectionReader, budget int64) (oneHeader bool, err error) {
	in := &inspection{file: file}
	meta := in.latestMeta()
	if meta == nil {
		return false, damaged("it does not start as a store does")
	}
	pages := native.Uint64(meta[40:])
	if have := uint64(file.Size()) / in.pageSize; have < pages {
		return false, damaged("it is cut short, to %d of its %d pages", have, pages)
	}
	in.claimed, in.queue = make([]bool, pages), []subtree{{page: native.Uint64(meta[16:])}}
	if err := in.freelist(native.Uint64(meta[32:])); err != nil {
		return false, err
	}
	for ; len(in.queue) > 0 && budget > 0; in.queue = in.queue[1:] {
		page, err := in.read(in.queue[0].page)
		if err == nil {
			err = in.node(page, in.queue[0])
		}
		if err != nil {
			return false, err
		}
		budget -= int64(len(page))
	}
	return in.oneHeader, nil
}

// latestMeta chooses between the first two pages as bbolt does.
func (in *inspection) latestMeta() (latest []byte) {
	found := 0
	// The second is one page in, and the first, which gives that size, may be spoilt.
	for _, offset := range []uint64{0, 4 << 10, 8 << 10, 16 << 10, 32 << 10, 64 << 10} {
		meta, sum := make([]byte, metaSize), fnv.New64a()
		_, err := in.file.ReadAt(meta, int64(offset+pageHeader))
		sum.Write(meta[:metaSize-8])
		size := uint64(native.Uint32(meta[8:]))
		if err != nil || sum.Sum64() != native.Uint64(meta[metaSize-8:]) || size < leastPage || offset != 0 && offset != size {
			continue
		}
		if found++; latest == nil || native.Uint64(meta[48:]) > native.Uint64(latest[48:]) {
			latest, in.pageSize = meta, size
		}
	}
	in.oneHeader = found == 1
	return latest
}

// claim fails unless a page is in the file and has no other use.
func (in *inspection) claim(id uint64) error {
	if id < 2 || id >= uint64(len(in.claimed)) || in.claimed[id] {
		return damaged("page %d is out of place", id)
	}
	in.claimed[id] = true
	return nil
}

// read claims and returns a page, with those that it runs on into.
func (in *inspection) read(id uint64) ([]byte, error) {
	if err := in.claim(id); err != nil {
		return nil, err
	}
	page := make([]byte, in.pageSize)
	if _, err := in.file.ReadAt(page, int64(id*in.pageSize)); err != nil {
		return nil, err
	}
	if native.Uint64(page) != id {
		return nil, damaged("page %d is overwritten", id)
	}
	more := uint64(native.Uint32(page[12:]))
	if more == 0 {
		return page, nil
	}
	for i := range more {
		if err := in.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	page = append(page, make([]byte, more*in.pageSize)...)
	_, err := in.file.ReadAt(page[in.pageSize:], int64((id+1)*in.pageSize))
	return page, err
}

func (in *inspection) freelist(id uint64) error {
	page, err := in.read(id)
	if err != nil {
		return err
	}
	count, ids := uint64(native.Uint16(page[10:])), page[pageHeader:]
	if count == math.MaxUint16 {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if native.Uint16(page[8:]) != freelistPage || count > uint64(len(ids)/8) {
		return damaged("its list of free pages is spoilt")
	}
	for i := range count {
		if err := in.claim(native.Uint64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}

// node checks one page of a tree, and queues those below it.
func (in *inspection) node(page []byte, tree subtree) error {
	spoilt := func() error { return damaged("page %d is spoilt", tree.page) }
	elements, kind, ok := split(page)
	if !ok {
		return spoilt()
	}
	for i, e := range elements {
		high := tree.high
		if i+1 < len(elements) {
			high = elements[i+1].key
		}
		var err error
		switch {
		case bytes.Compare(e.key, tree.low) < 0, high != nil && bytes.Compare(e.key, high) >= 0:
			err = spoilt()
		case kind == branchPage:
			in.queue = append(in.queue, subtree{e.child, tree.table, e.key, high})
		case e.isTable != (tree.table == nil), e.isTable && len(e.value) < bucketHeader:
			err = spoilt()
		case !e.isTable:
			_, err = unseal(tree.table, e.key, e.value)
		case native.Uint64(e.value) == 0:
			err = in.node(e.value[bucketHeader:], subtree{page: tree.page, table: e.key})
		default:
			in.queue = append(in.queue, subtree{page: native.Uint64(e.value), table: e.key})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type element struct {
	key, value []byte
	child      uint64 // in a branch
	isTable    bool
}

// split takes a page apart. Its keys and values follow its elements without a gap.
func split(page []byte) (elements []element, kind uint16, ok bool) {
	if len(page) < pageHeader {
		return nil, 0, false
	}
	kind, elements = native.Uint16(page[8:]), make([]element, native.Uint16(page[10:]))
	next := uint64(pageHeader + len(elements)*elementSize)
	if kind != leafPage && kind != branchPage || next > uint64(len(page)) {
		return nil, 0, false
	}
	for i := range elements {
		at := uint64(pageHeader + i*elementSize)
		word := func(n uint64) uint64 { return uint64(native.Uint32(page[at+4*n:])) }
		e, start, keySize, valueSize := element{isTable: word(0) == 1}, at+word(1), word(2), word(3)
		if kind == branchPage {
			e, start, keySize, valueSize = element{child: native.Uint64(page[at+8:])}, at+word(0), word(1), 0
		} else if word(0) > 1 {
			return nil, 0, false
		}
		end := start + keySize + valueSize
		if start != next || end > uint64(len(page)) {
			return nil, 0, false
		}
		e.key, e.value = page[start:start+keySize], page[start+keySize:end]
		elements[i], next = e, end
	}
	return elements, kind, len(elements) > 0 || kind == leafPage && len(bytes.Trim(page[pageHeader:], "\x00")) == 0
}
