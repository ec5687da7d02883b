package java_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/core/internal/java/regex"
)

func (d dice) class(depth int) string {
	return "[" + d.pick("", "", "^") + d.several(1, 3, func() string {
		if depth > 0 && d.IntN(4) == 0 {
			return d.pick("", "&&") + d.class(depth-1)
		}
		return d.word(`a b a-c A-Z \d \w \W \s - . ] ^ & && \- \Q]\E é \p{Lower} \P{L} \x41 _-b`)
	}) + "]"
}

func (d dice) expression(depth int) string {
	return d.several(1, 3, func() string {
		var atom string
		switch roll := d.IntN(12); {
		case roll < 4 && depth > 0:
			atom = d.word(`( ( ( ( ( (?: (?: (?<n> (?> (?= (?! (?<= (?<! (?i: (?-i:`) + d.expression(depth-1) + ")"
		case roll == 4:
			atom = d.class(2)
		case roll == 5:
			return d.word(`| | | ^ $ \b \B \Z \z \A (?i) (?s) (?m) (?d) (?iu) (?x) \1 \2 \k<n>`)
		case roll == 6:
			atom = d.word(`\. \Q.a\E \h \v \S \D \p{Alpha} \p{Upper} \p{Punct} \pL \p{IsLu} \p{IsLatin} ` +
				`\u00e9 \0141 \cJ \n É k ] } # 😀 {`)
		default:
			atom = d.word(`a a b b . . \w \d A`)
		}
		if d.IntN(2) == 0 {
			atom += d.word(`* * + + ? ? {2} {1,2} {0,1} {2,} {0}`) + d.pick("", "", "", "?", "+")
		}
		return atom
	})
}

func TestRegularExpressionsAgreeWithJava(t *testing.T) {
	t.Parallel()
	d := newDice()
	var claims []claim
	for range 6000 {
		pattern := d.expression(2)
		p, err := regex.Compile(pattern)
		if err != nil {
			continue // we may refuse what Java takes, but never the reverse
		}
		replacement := "<$0>"
		for _, more := range []string{"[$1]", "[$2]", "[$3]", "${n}", `\$$10`} {
			if _, err := p.Replacer(more); err == nil {
				replacement += more
			}
		}
		r, err := p.Replacer(replacement)
		if err != nil {
			t.Fatal(err)
		}
		for range 8 {
			text := d.several(0, 5, func() string {
				if d.IntN(6) == 0 {
					return d.pick("\n", "\r\n", "\r", " ", "é", "É", "\u212a", "-", "]", "&", "\u0301", "\u2028")
				}
				return d.word("a a a b b A B 1 . _")
			})
			matches, err := p.Matches(text)
			if err != nil {
				t.Fatal(err)
			}
			replaced, err := r.ReplaceFirst(text)
			if err != nil {
				t.Fatal(err)
			}
			claims = append(claims, claim{
				[]string{"rewrite", pattern, text, replacement}, fmt.Sprint(matches, " ", replaced),
			})
		}
	}
	if len(claims) < 20_000 {
		t.Errorf("only %d cases compiled", len(claims))
	}
	agree(t, claims)
}
