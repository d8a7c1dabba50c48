from waypost.adapters.cli import main

main()
