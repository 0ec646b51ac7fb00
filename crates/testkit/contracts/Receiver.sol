// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";

/// What an ICTT bridge calls with tokens. It takes as many percent of them as the payload's first
/// byte says, and reverts if there is none.
contract Receiver {
    function receiveTokens(bytes32, address, address, IERC20 token, uint256 amount, bytes calldata payload) external {
        token.transferFrom(msg.sender, address(this), amount * uint8(payload[0]) / 100);
    }
}
