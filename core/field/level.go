package field

const (
	noPath = -1
	// fewNames is how many names are quicker to compare than to hash.
	fewNames = 8
)

// level is the names that a selection looks for in one object.
type level struct {
	lengths uint64 // a bit for each name's length, which rules out most fields unread
	entries []*entry
	byName  map[string]*entry
}

type entry struct {
	name  string
	path  int    // the path that ends here, or noPath
	below *level // the paths that go on, or nil
}

func lengthBit(name string) uint64 { return 1 << (len(name) % 64) }

func (l *level) add(name string) *entry {
	e := l.byName[name]
	if e == nil {
		if l.byName == nil {
			l.byName = map[string]*entry{}
		}
		e = &entry{name: name, path: noPath}
		l.lengths, l.entries, l.byName[name] = l.lengths|lengthBit(name), append(l.entries, e), e
	}
	return e
}

func (l *level) find(name string) *entry {
	if l.lengths&lengthBit(name) == 0 {
		return nil
	}
	if len(l.entries) > fewNames {
		return l.byName[name]
	}
	for _, e := range l.entries {
		if e.name == name {
			return e
		}
	}
	return nil
}
