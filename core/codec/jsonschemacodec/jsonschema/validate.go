package jsonschema

import (
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"unicode/utf8"

	"github.com/sluice/sluice/core/codec/internal/fit"
	"github.com/sluice/sluice/core/record"
)

// maxDepth bounds the schemas that are open at once: a few for each level of a value.
const maxDepth = 4 * record.MaxDepth

var (
	errMisfit  = errors.New("does not fit") // where no one will read why
	errTooHard = errors.New("takes too much work to validate against its schema")
)

// Validator checks values against schemas. Its errors name fields and keywords, and
// never content. It takes format for a note. It is not safe for concurrent use.
type Validator struct {
	budget record.Budget
	depth  int
	trying int // how many of the open schemas may fail without the whole failing
	// fatal is the failure that ends all work.
	fatal  error
	hashes map[uint64]int
}

// Reset starts on a record of about size bytes, whose validations share one budget.
func (c *Validator) Reset(size int) { c.budget, c.fatal = record.NewBudget(size), nil }

// Validate says why v does not satisfy n, or returns nil.
func (c *Validator) Validate(n *Node, v record.Value) error {
	err := c.check(n, v, nil)
	if c.fatal != nil {
		return c.fatal
	}
	return err
}

// Fits reports whether v satisfies n.
func (c *Validator) Fits(n *Node, v record.Value) bool { return c.try(n, v, nil) }

// Err returns why the record's validations were cut short, or nil.
func (c *Validator) Err() error { return c.fatal }

// try is check for a schema that may fail. Only if it does not are its marks kept.
func (c *Validator) try(n *Node, v record.Value, seen []bool) bool {
	own := slices.Clone(seen)
	c.trying++
	err := c.check(n, v, own)
	if c.trying--; err == nil {
		copy(seen, own)
	}
	return err == nil
}

func (c *Validator) spend(steps int) bool {
	if c.budget.Spend(steps) != nil || c.depth > maxDepth {
		c.fatal = errTooHard
	}
	return c.fatal == nil
}

// fail returns the error for a keyword that a value breaks.
func (c *Validator) fail(keyword string) error {
	if c.trying > 0 {
		return errMisfit
	}
	return fmt.Errorf("does not satisfy its schema's %q", keyword)
}

func (c *Validator) inField(name string, err error) error {
	if c.trying > 0 {
		return err
	}
	return record.InField(name, err)
}

// check marks in seen, unless that is nil, the members or items of v that n describes.
func (c *Validator) check(n *Node, v record.Value, seen []bool) (err error) {
	if n == nil {
		return nil
	}
	t := TypeOf(v)
	switch {
	case !c.spend(1 + len(seen)/64):
		return c.fatal
	case n.Types&t != 0:
	case c.trying > 0:
		return errMisfit
	case n.Types == 0:
		return errors.New("is not allowed by the schema")
	case t == 0:
		return errors.New("is NaN or infinite, which JSON has no number for")
	default:
		return fmt.Errorf("is %s, but its schema says %s", t, n.Types)
	}
	outer, marksOwn := seen, t == Object && n.unseenMembers != nil || t == Array && n.unseenItems != nil
	if marksOwn {
		seen = make([]bool, len(v.Fields())+len(v.Items()))
	}
	c.depth++
	if err = c.checkOwn(n, v, t, seen); err == nil {
		err = c.checkJoined(n, v, seen)
	}
	if err == nil && marksOwn {
		err = c.checkUnseen(n, v, seen)
		copy(outer, seen)
	}
	c.depth--
	return err
}

func (c *Validator) checkOwn(n *Node, v record.Value, t Types, seen []bool) error {
	if n.Enum != nil && !c.isAmong(v, n.Enum) {
		return c.fail("enum")
	}
	switch t {
	case Integer, Fraction:
		for _, b := range n.bounds {
			if !c.spend(4) || !b.allows(v) {
				return c.fail(b.keyword)
			}
		}
	case String:
		return c.checkString(n, v.Text())
	case Array:
		return c.checkArray(n, v.Items(), seen)
	case Object:
		return c.checkObject(n, v, seen)
	}
	return nil
}

// checkJoined checks the other schemas that v itself must, may or must not satisfy.
func (c *Validator) checkJoined(n *Node, v record.Value, seen []bool) error {
	err := c.check(n.Ref, v, seen)
	for i := 0; i < len(n.AllOf) && err == nil; i++ {
		err = c.check(n.AllOf[i], v, seen)
	}
	switch {
	case err != nil:
		return err
	case n.AnyOf != nil && c.count(n.AnyOf, v, seen, 1) == 0:
		return c.failBranches("anyOf", n.AnyOf, v)
	case n.OneOf != nil && c.count(n.OneOf, v, seen, 2) != 1:
		return c.failBranches("oneOf", n.OneOf, v)
	case n.not != nil && c.try(n.not, v, nil):
		return c.fail("not")
	case n.when == nil:
		return nil
	case c.try(n.when, v, seen):
		return c.check(n.then, v, seen)
	default:
		return c.check(n.otherwise, v, seen)
	}
}

// count returns how many of the branches v fits. It may stop at enough.
func (c *Validator) count(branches []*Node, v record.Value, seen []bool, enough int) (fitting int) {
	for i := 0; i < len(branches) && (fitting < enough || seen != nil); i++ {
		if c.try(branches[i], v, seen) {
			fitting++
		}
	}
	return fitting
}

// failBranches gives the reason of the one branch that v can have been meant for, if there is one.
func (c *Validator) failBranches(keyword string, branches []*Node, v record.Value) error {
	if c.trying == 0 {
		likely := slices.DeleteFunc(slices.Clone(branches), func(n *Node) bool { return n.Types == Null })
		if len(likely) == 1 {
			if err := c.check(likely[0], v, nil); err != nil {
				return err
			}
		}
	}
	return c.fail(keyword)
}

func (c *Validator) checkSpan(s span, count int, least, most string) error {
	switch {
	case count < s.least:
		return c.fail(least)
	case s.hasMost && count > s.most:
		return c.fail(most)
	default:
		return nil
	}
}

func (c *Validator) checkString(n *Node, text string) error {
	if n.length != (span{}) && c.spend(len(text)/32) {
		if err := c.checkSpan(n.length, utf8.RuneCountInString(text), "minLength", "maxLength"); err != nil {
			return err
		}
	}
	if n.pattern != nil && !c.matches(patterned{pattern: n.pattern}, text) {
		return c.fail("pattern")
	}
	return nil
}

func (c *Validator) matches(p patterned, text string) bool {
	found, err := p.pattern.FindsWithin(&c.budget, text)
	if err != nil {
		c.fatal = errTooHard
	}
	return found
}

func mark(seen []bool, i int) {
	if seen != nil {
		seen[i] = true
	}
}

func (c *Validator) checkArray(n *Node, items []record.Value, seen []bool) error {
	contained := 0
	for i := 0; i < len(items) && c.spend(1); i++ {
		schema := n.Items
		if i < len(n.tuple) {
			schema = n.tuple[i]
		}
		if err := c.check(schema, items[i], nil); err != nil && c.trying > 0 {
			return err
		} else if err != nil {
			return record.InItem(i, err)
		}
		isContained := n.contains != nil && c.try(n.contains, items[i], nil)
		if isContained {
			contained++
		}
		if schema != nil || isContained && n.containsMarks {
			mark(seen, i)
		}
	}
	if n.unique && c.hasTwins(items) {
		return c.fail("uniqueItems")
	}
	if n.contains != nil {
		if err := c.checkSpan(n.contained, contained, "contains", "maxContains"); err != nil {
			return err
		}
	}
	return c.checkSpan(n.items, len(items), "minItems", "maxItems")
}

func (c *Validator) checkObject(n *Node, v record.Value, seen []bool) error {
	fields := v.Fields()
	for i := 0; i < len(fields) && c.spend(1); i++ {
		described, err := c.checkMember(n, i, &fields[i])
		if err != nil {
			return c.inField(fields[i].Name, err)
		}
		if described {
			mark(seen, i)
		}
	}
	err := c.checkPresent(n.Required, v)
	for i := 0; i < len(n.needs) && err == nil && c.spend(1+len(fields)/16); i++ {
		if d := n.needs[i]; v.Index(d.member) >= 0 {
			if err = c.checkPresent(d.others, v); err == nil {
				err = c.check(d.Node, v, seen)
			}
		}
	}
	if err != nil {
		return err
	}
	return c.checkSpan(n.members, len(fields), "minProperties", "maxProperties")
}

func (c *Validator) checkPresent(names []string, v record.Value) error {
	for _, name := range names {
		if !c.spend(1+len(v.Fields())/16) || v.Index(name) < 0 {
			return c.inField(name, fit.ErrMissing)
		}
	}
	return nil
}

func (c *Validator) checkMember(n *Node, position int, f *record.Field) (described bool, err error) {
	if n.names != nil && !c.try(n.names, record.String(f.Name), nil) {
		return false, c.fail("propertyNames")
	}
	var declared *Node
	if position < len(n.Properties) && n.Properties[position].Name == f.Name {
		declared = n.Properties[position].Node
	} else {
		declared = n.Property(f.Name)
	}
	described, err = declared != nil, c.check(declared, f.Value, nil)
	for i := 0; i < len(n.patterns) && err == nil && c.spend(1); i++ {
		if c.matches(n.patterns[i], f.Name) {
			described, err = true, c.check(n.patterns[i].Node, f.Value, nil)
		}
	}
	if described || n.Additional == nil {
		return described, err
	}
	return true, c.check(n.Additional, f.Value, nil)
}

func (c *Validator) checkUnseen(n *Node, v record.Value, seen []bool) error {
	for i := range seen {
		switch {
		case seen[i]:
		case v.Kind() == record.KindObject:
			if err := c.check(n.unseenMembers, v.Fields()[i].Value, nil); err != nil {
				return c.inField(v.Fields()[i].Name, err)
			}
		case !c.try(n.unseenItems, v.Items()[i], nil):
			return c.fail("unevaluatedItems")
		}
		seen[i] = true
	}
	return nil
}

func (c *Validator) isAmong(v record.Value, list []record.Value) bool {
	for _, other := range list {
		if c.equal(v, other) {
			return true
		}
	}
	return false
}

// equal is JSON's equality, where 1 is 1.0 and members have no order.
func (c *Validator) equal(v, w record.Value) bool {
	switch t := TypeOf(v); {
	case t != TypeOf(w) || !c.spend(1):
		return false
	case t&Number != 0:
		return compare(v, w) == 0
	case t == Array:
		return slices.EqualFunc(v.Items(), w.Items(), c.equal)
	case t == Object:
		differs := func(f record.Field) bool {
			other, ok := w.Get(f.Name)
			return !c.spend(len(w.Fields())/16) || !ok || !c.equal(f.Value, other)
		}
		return len(v.Fields()) == len(w.Fields()) && !slices.ContainsFunc(v.Fields(), differs)
	default:
		return v.Equal(w)
	}
}

func (c *Validator) hasTwins(items []record.Value) bool {
	if c.hashes == nil || len(c.hashes) > 1<<10 { // clearing takes as long as it was once large
		c.hashes = map[uint64]int{}
	}
	clear(c.hashes)
	for i, item := range items {
		for hash := c.hash(item); c.spend(1); hash++ {
			earlier, taken := c.hashes[hash]
			if !taken {
				c.hashes[hash] = i
				break
			}
			if c.equal(item, items[earlier]) {
				return true
			}
		}
	}
	return false
}

var hashSeed = maphash.MakeSeed()

// hash returns a number that equal values share.
func (c *Validator) hash(v record.Value) (sum uint64) {
	if c.spend(1); TypeOf(v)&Number != 0 {
		return maphash.Comparable(hashSeed, floatOf(v))
	}
	for _, item := range v.Items() {
		sum = sum*31 + c.hash(item)
	}
	for _, f := range v.Fields() {
		sum += maphash.Comparable(hashSeed, maphash.String(hashSeed, f.Name)+c.hash(f.Value))
	}
	return sum + maphash.String(hashSeed, v.Text()) + uint64(TypeOf(v))
}
