"""The state folder is its user's, whether or not the run that made it was elevated."""

import pytest

from customtools_mcp.state.folders import Folders, make_private_folder

pytestmark = pytest.mark.windows


def test_the_state_folder_names_the_user_and_not_its_owner(tmp_path):
    import win32api
    import win32security as security

    folder = Folders(tmp_path, tmp_path / "new" / "state").private()
    rules = security.GetFileSecurity(str(folder), security.DACL_SECURITY_INFORMATION).GetSecurityDescriptorDacl()
    allowed = {security.ConvertSidToStringSid(rules.GetAce(index)[2]) for index in range(rules.GetAceCount())}
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    user = security.ConvertSidToStringSid(security.GetTokenInformation(token, security.TokenUser)[0])
    system, administrators = "S-1-5-18", "S-1-5-32-544"
    assert user in allowed
    assert allowed <= {user, system, administrators}


def test_failing_to_make_a_private_folder_raises_the_usual_errors(tmp_path):
    with pytest.raises(FileExistsError):
        make_private_folder(tmp_path)
    with pytest.raises(FileNotFoundError):
        make_private_folder(tmp_path / "missing" / "folder")
