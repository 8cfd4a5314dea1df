package corpusbench

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// tokens is the responder's own way to split text, so that it shares none of the
// distiller's.
func tokens(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// A classifier is multinomial logistic regression on the presence of words, with
// an L2 penalty of the usual strength (C = 1).
type classifier struct {
	skills  []string
	columns map[string]int // column 0 is the intercept
	weights [][]float64    // by skill, then by column
}

func trainClassifier(rows []request) *classifier {
	const steps, rate = 1000, 0.5
	c := &classifier{columns: map[string]int{}}
	features := make([][]int, len(rows))
	for i, r := range rows {
		if !slices.Contains(c.skills, r.Intent) {
			c.skills = append(c.skills, r.Intent)
		}
		for _, word := range tokens(r.Text) {
			if c.columns[word] == 0 {
				c.columns[word] = len(c.columns) + 1
			}
		}
		features[i] = c.features(r.Text)
	}
	for range c.skills {
		c.weights = append(c.weights, make([]float64, len(c.columns)+1))
	}
	for range steps {
		c.descend(rows, features, rate/float64(len(rows)))
	}
	return c
}

// descend takes one step down the gradient of the loss over all rows.
func (c *classifier) descend(rows []request, features [][]int, step float64) {
	predicted := make([][]float64, len(rows))
	for i := range rows {
		predicted[i] = c.probabilities(features[i])
	}
	for s, weights := range c.weights {
		for column := 1; column < len(weights); column++ {
			weights[column] *= 1 - step
		}
		for i, r := range rows {
			residual := predicted[i][s]
			if r.Intent == c.skills[s] {
				residual--
			}
			for _, column := range features[i] {
				weights[column] -= step * residual
			}
		}
	}
}

func (c *classifier) features(text string) []int {
	columns := []int{0}
	for _, word := range tokens(text) {
		if column := c.columns[word]; !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (c *classifier) probabilities(features []int) []float64 {
	p, sum := make([]float64, len(c.skills)), 0.0
	for s, weights := range c.weights {
		for _, column := range features {
			p[s] += weights[column]
		}
		p[s] = math.Exp(p[s])
		sum += p[s]
	}
	for s := range p {
		p[s] /= sum
	}
	return p
}

func (c *classifier) classify(text string) (skill string, probability float64) {
	p := c.probabilities(c.features(text))
	best := slices.Index(p, slices.Max(p))
	return c.skills[best], p[best]
}
