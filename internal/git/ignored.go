package git

import "context"

// Unignored returns those of names that the folder's .gitignore files do not match. They need not exist.
func (c *Checkout) Unignored(ctx context.Context, names []string) ([]string, error) {
	const room = 16 << 20 // for the .gitignore files
	stage, err := c.newStage(room)
	if err != nil {
		return nil, err
	}
	defer stage.close()
	return c.unignored(ctx, stage, names)
}
