// Package cache remembers results that are costly to work out for every record.
package cache

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
)

const (
	sets = 256
	ways = 8

	// Capacity is the most entries that a Cache holds.
	Capacity = sets * ways
)

var seed = maphash.MakeSeed()

// Cache is a bounded map that is safe for concurrent use, and whose reads take
// no lock and do not allocate. A new entry may push out any other. The zero
// Cache is ready.
type Cache[K comparable, V any] struct {
	sets [sets][ways]atomic.Pointer[entry[K, V]]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

// Get returns the value that was put under key, if it is still there.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	set := c.set(key)
	for i := range set {
		if e := set[i].Load(); e != nil && e.key == key {
			return e.value, true
		}
	}
	return value, false
}

// Put remembers value under key. Neither may borrow from a record: clone strings first.
func (c *Cache[K, V]) Put(key K, value V) {
	set, way := c.set(key), rand.IntN(ways)
	for i := range set {
		if e := set[i].Load(); e == nil || e.key == key {
			way = i
			break
		}
	}
	set[way].Store(&entry[K, V]{key, value})
}

// Memo returns the value under key, which compute makes if it is not there.
func (c *Cache[K, V]) Memo(key K, compute func(K) V) V {
	value, ok := c.Get(key)
	if !ok {
		value = compute(key)
		c.Put(key, value)
	}
	return value
}

func (c *Cache[K, V]) set(key K) *[ways]atomic.Pointer[entry[K, V]] {
	return &c.sets[maphash.Comparable(seed, key)%sets]
}
