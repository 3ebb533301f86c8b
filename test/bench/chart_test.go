package bench

import (
	"encoding/xml"
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/internal/must"
)

// The chart has a ground of its own, so it is legible on a page of any colour.
const chartHead = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13">
<title>Keelson beside library-go. Shorter bars are better.</title>
<style>
.ground { fill: #fff; stroke: #d0d7de } text { fill: #1f2328 } .ours { fill: #0969da } .other { fill: #8c959f }
@media (prefers-color-scheme: dark) { .ground { fill: #0d1117; stroke: #30363d } text { fill: #e6edf3 } .ours { fill: #4493f8 } }
</style>
<rect class="ground" x="0.5" y="0.5" width="%[3]d" height="%[4]d" rx="6"/>
`

var panels = []struct {
	title, format string
	figure        func(result) float64
}{
	{"Rollout on three nodes", "%.1f s", result.time},
	{"Operand downtime, worst node", "%.1f s", result.downtime},
	{"API requests per rollout", "%.0f", result.requests},
	{"Operator's peak memory", "%.0f MB", result.operatorMB},
}

// chart draws a panel of bars for each figure, two panels to a row. Bars start at zero.
func chart(results []result) string {
	const margin, panelWidth, labelWidth, longestBar, line = 20, 400, 125, 200, 24
	panelHeight := (len(results) + 1) * line
	width, height := 2*panelWidth+2*margin, (panelHeight+margin)*len(panels)/2+margin
	var svg strings.Builder
	fmt.Fprintf(&svg, chartHead, width, height, width-1, height-1)
	for i, panel := range panels {
		x, y := margin+i%2*panelWidth, margin+i/2*(panelHeight+margin)+line/2
		fmt.Fprintf(&svg, `<text x="%d" y="%d" font-size="14" font-weight="bold">%s</text>`+"\n", x, y, html.EscapeString(panel.title))
		var largest float64
		for _, r := range results {
			largest = max(largest, panel.figure(r))
		}
		for _, r := range results {
			figure, class := panel.figure(r), "other"
			if figure == 0 {
				continue
			}
			if strings.HasPrefix(r.name, "Keelson") {
				class = "ours"
			}
			y += line
			bar := longestBar * figure / largest
			fmt.Fprintf(&svg, `<text x="%d" y="%d">%s</text><rect class="%s" x="%d" y="%d" width="%.1f" height="16"/><text x="%.1f" y="%d">%s</text>`+"\n",
				x, y, html.EscapeString(r.name), class, x+labelWidth, y-13, bar, float64(x+labelWidth+6)+bar, y, fmt.Sprintf(panel.format, figure))
		}
	}
	return svg.String() + "</svg>\n"
}

func TestChartDrawsBarsToScale(t *testing.T) {
	var svg struct {
		Rects []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	must.Succeed(t, xml.Unmarshal([]byte(chart([]result{taking("a <b>", 160), taking("Keelson", 20)})), &svg))
	if bars := svg.Rects[1:]; len(bars) != 2 || bars[0].Width != 8*bars[1].Width {
		t.Errorf("got bars %v, want one 8 times the other", bars)
	}
}
