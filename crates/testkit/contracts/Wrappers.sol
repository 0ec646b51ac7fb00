// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Multicall3} from "@chainlink/contracts/src/v0.8/vendor/multicall/ebd8b64/src/Multicall3.sol";

contract Multicall is Multicall3 {}

/// An ERC-4337 account that takes any operation as signed.
contract OpenAccount {
    function execute(address to, uint256 value, bytes calldata data) external {
        (bool ok,) = to.call{value: value}(data);
        require(ok);
    }

    /// `validateUserOp`, whose answer of zero means that the signature is good.
    fallback(bytes calldata) external payable returns (bytes memory) {
        return abi.encode(0);
    }
}

/// Returns false for a transfer that it cannot make, as ERC-20 allows.
contract PoliteToken {
    event Transfer(address indexed from, address indexed to, uint256 amount);

    uint8 public constant decimals = 0;
    mapping(address => uint256) public balanceOf;

    function mint(address to, uint256 amount) external {
        balanceOf[to] += amount;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        if (balanceOf[msg.sender] < amount) return false;
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        emit Transfer(msg.sender, to, amount);
        return true;
    }
}
