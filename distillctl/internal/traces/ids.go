package traces

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/maphash"
	"strconv"

	"github.com/caddyagententry/caddy-agent-entry/observer"
)

// ids remembers the rows that were read, in 11 to 21 bytes each.
type ids struct {
	seed maphash.Seed
	seen hashSet
	// repeats counts the further copies of a row that has no id.
	repeats map[uint64]int
	content []byte
}

func newIDs() *ids { return &ids{seed: maphash.MakeSeed(), repeats: map[uint64]int{}} }

func (s *ids) isNew(id string) bool { return s.seen.add(maphash.String(s.seed, id)) }

// derive names a row by what it says and how often that was said before, so
// the name survives a roll, and equal rows stay apart. Records cite these
// names, so the recipe never changes.
func (s *ids) derive(row *observer.Row) string {
	b := binary.AppendVarint(s.content[:0], row.TS.UnixMilli())
	b = binary.AppendVarint(b, int64(row.RefuseCode))
	b = strconv.AppendBool(b, row.Verified != nil && *row.Verified)
	for _, text := range [...]string{row.Stage, row.Visitor, row.Conversation, row.Text, row.Reply} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	s.content = b
	sum := sha256.Sum256(b)
	id := hex.EncodeToString(sum[:8])
	if key := maphash.Bytes(s.seed, sum[:]); !s.seen.add(key) {
		s.repeats[key]++
		id += "-" + strconv.Itoa(s.repeats[key]+1)
	}
	return id
}

// A hashSet is a set of well-mixed numbers, in under half the memory of a map.
// It has many small tables, so that growing one leaves little garbage.
type hashSet [256]struct {
	slots []uint64 // zero is free
	used  int
}

// add reports whether h is new.
func (s *hashSet) add(h uint64) bool {
	table := &s[h>>56]
	if table.used >= len(table.slots)*3/4 {
		grown := make([]uint64, max(8, 2*len(table.slots)))
		for _, old := range table.slots {
			if old != 0 {
				insert(grown, old)
			}
		}
		table.slots = grown
	}
	added := insert(table.slots, max(h, 1))
	if added {
		table.used++
	}
	return added
}

func insert(slots []uint64, h uint64) bool {
	mask := uint64(len(slots) - 1)
	for i := h & mask; slots[i] != h; i = (i + 1) & mask {
		if slots[i] == 0 {
			slots[i] = h
			return true
		}
	}
	return false
}
