# PowerShell loads this in place of its line editor, which completes at a tab and redraws at each key.

# Profiles call the real one's commands.
Import-Module "$PSHOME/Modules/PSReadLine" -Global

function Test-Unfinished([string] $Text) {
    $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($Text, [ref] $null, [ref] $errors)
    foreach ($each in $errors) {
        if ($each.IncompleteInput) { return $true }
    }
    return $false
}

function Read-Statement {
    $text = [Text.StringBuilder]::new()
    while ($true) {
        $key = [Console]::ReadKey($true)
        if ($key.KeyChar -eq 3) {  # Ctrl+C
            [Console]::WriteLine('^C')
            return ''
        }
        if ($key.KeyChar -eq 4) {  # Ctrl+D
            if ($text.Length -eq 0) { return 'exit' }
        }
        elseif ($key.Key -eq 'Enter') {
            [Console]::WriteLine()
            if (-not (Test-Unfinished $text.ToString())) { return $text.ToString() }
            $null = $text.Append("`n")
            [Console]::Write('>> ')
        }
        elseif ($key.KeyChar -ne 0) {
            $null = $text.Append($key.KeyChar)
            [Console]::Write($key.KeyChar)
        }
    }
}

function PSConsoleHostReadLine {
    [Console]::TreatControlCAsInput = $true
    try { Read-Statement }
    finally { [Console]::TreatControlCAsInput = $false }
}

Export-ModuleMember -Function PSConsoleHostReadLine
