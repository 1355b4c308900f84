"""From videos to paths over a step library."""
