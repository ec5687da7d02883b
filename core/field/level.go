package field

import "github.com/sluice/sluice/core/record"

const (
	noPath = -1
	// fewNames is how many names are quicker to compare than to hash.
	fewNames = 8
)

// level is the names that a selection looks for in one object.
type level struct {
	filter  uint64 // the names' bits, which rule out most other fields at a glance
	entries []*entry
	byName  map[string]*entry
}

type entry struct {
	name  string
	path  int    // the path that ends here, or noPath
	below *level // the paths that go on, or nil
}

func bit(name string) uint64 {
	if name == "" {
		return 1
	}
	return 1 << ((uint(len(name))*5 + uint(name[len(name)-1])) % 64)
}

func (l *level) add(name string) *entry {
	e := l.byName[name]
	if e == nil {
		if l.byName == nil {
			l.byName = map[string]*entry{}
		}
		e = &entry{name: name, path: noPath}
		l.filter, l.entries, l.byName[name] = l.filter|bit(name), append(l.entries, e), e
	}
	return e
}

// next returns the first of fields that l has, and its position, or nil and len(fields).
func (l *level) next(fields []record.Field) (*entry, int) {
	for i := range fields {
		if name := fields[i].Name; l.filter&bit(name) != 0 {
			if e := l.find(name); e != nil {
				return e, i
			}
		}
	}
	return nil, len(fields)
}

func (l *level) find(name string) *entry {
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
