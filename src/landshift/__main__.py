from landshift.cli.app import main

main()
