"""The report as one self-contained page. It reads without scripts; its script adds only a filter and paging."""
