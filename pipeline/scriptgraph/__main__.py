from scriptgraph.cli import main

main()
