from prepablate_tui.cli import main

main()
