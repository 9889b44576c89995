from customtools_mcp.cli import main

main()
