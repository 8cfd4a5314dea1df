package evidence

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A set counts distinct hashes in eight bytes for each.
type set struct {
	hashes   []uint64
	distinct int // at the last count
}

func (s *set) add(hash uint64) {
	if s.hashes = append(s.hashes, hash); len(s.hashes) > 2*s.distinct+1024 {
		s.count()
	}
}

func (s *set) count() int {
	slices.Sort(s.hashes)
	s.hashes = slices.Compact(s.hashes)
	s.distinct = len(s.hashes)
	return s.distinct
}

// A tally counts the visitors to whom a name was reported.
type tally struct {
	name      string
	visitors  set
	last      int64
	witnesses []Witness
}

func (t *tally) add(name string, r Request) {
	if t.name == "" || name < t.name {
		t.name = name
	}
	t.visitors.add(r.Visitor)
	t.last = max(t.last, r.at)
	if len(t.witnesses) < Quorum && !slices.ContainsFunc(t.witnesses, func(w Witness) bool { return w.Visitor == r.Visitor }) {
		t.witnesses = append(t.witnesses, r.Witness)
	}
}

func (t *tally) witnessed() Witnessed {
	return Witnessed{t.name, t.visitors.count(), time.UnixMilli(t.last).UTC(), t.witnesses}
}

// A sample keeps the earliest request of the visitors with the lowest hashes,
// which is the same choice in whatever order the rows come.
type sample struct {
	byVisitor map[uint64]Request
	above     uint64 // once the sample has been full, the hash above which nobody gets in
}

func (s *sample) add(r Request) {
	if r.Text == "" || len(r.Text) > maxText || s.above != 0 && r.Visitor > s.above {
		return
	}
	if s.byVisitor == nil {
		s.byVisitor = map[uint64]Request{}
	}
	if earlier, ok := s.byVisitor[r.Visitor]; !ok || r.at < earlier.at {
		r.Missing = slices.Clone(r.Missing)
		s.byVisitor[r.Visitor] = r
	}
	if len(s.byVisitor) > maxRequests*3/2 {
		s.above = s.requests()[maxRequests-1].Visitor
		maps.DeleteFunc(s.byVisitor, func(visitor uint64, _ Request) bool { return visitor > s.above })
	}
}

func (s *sample) requests() []Request {
	all := slices.SortedFunc(maps.Values(s.byVisitor), func(a, b Request) int { return cmp.Compare(a.Visitor, b.Visitor) })
	return all[:min(len(all), maxRequests)]
}
