"""What every other package uses: records, parameters, errors and a little plumbing."""
