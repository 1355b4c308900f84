"""The stored graph, and what users ask of it: queries, audits, the tracker and exports."""
