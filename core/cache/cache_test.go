package cache_test

import (
	"sync"
	"testing"

	"github.com/sluice/sluice/core/cache"
)

func TestCacheIsBoundedAndRight(t *testing.T) {
	var c cache.Cache[int, int]
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for key := range 10 * cache.Capacity {
				if got := c.Memo(key, func(k int) int { return -k }); got != -key {
					t.Errorf("%d gave %d", key, got)
				}
			}
		})
	}
	wg.Wait()
	held := 0
	for key := range 10 * cache.Capacity {
		if _, ok := c.Get(key); ok {
			held++
		}
	}
	if held > cache.Capacity || held < cache.Capacity/2 {
		t.Errorf("it holds %d entries", held)
	}
}
