"""Prints, as JSON, where the operator's pip would look for packages."""

from __future__ import annotations

import json

from pip._internal.commands import create_command

if __name__ == "__main__":
    options, _ = create_command("install").parse_args([])
    indexes = [] if options.no_index else [*options.extra_index_urls, options.index_url]
    print(json.dumps({"indexes": indexes, "links": options.find_links, "cert": options.cert or ""}))
