package roster

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/belfry-notify/belfry/shared/client"
)

func (im *Importer) loadCategories(ctx context.Context) error {
	if im.Belfry == nil {
		return nil
	}
	kinds, err := im.Belfry.Kinds(ctx)
	for _, kind := range kinds {
		im.categories = append(im.categories, kind.Category)
	}
	return err
}

// respell gives categories the case that the kinds use. A header in capitals
// would otherwise save opt-outs that apply to nothing.
func (im *Importer) respell(p *client.PreferenceChange) {
	if p == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.Categories)) {
		if slices.Contains(im.categories, name) {
			continue
		}
		if i := slices.IndexFunc(im.categories, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
			p.Categories[im.categories[i]] = p.Categories[name]
			delete(p.Categories, name)
			continue
		}
		im.categories = append(im.categories, name)
		im.OnUnknownCategory(name)
	}
}
